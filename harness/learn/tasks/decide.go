package tasks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/evaluation"
	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/history/shell"
	"github.com/autosure/autosure/harness/learn/history/words"
	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

const (
	// minOccasions gives a skill two occasions to be written from, and one to be judged on.
	minOccasions = 3
	maxEvidence  = 20
)

// Decide says what a task calls for. If an earlier proposal was for it, the decision has its name and fingerprint.
func (t Task) Decide(earlier []state.Proposal) mine.Decision {
	decision := mine.Decision{Kind: mine.None, Name: t.Name, Fingerprint: history.Digest("task", t.Name)}
	if !evaluation.ValidName(t.Name) && t.Skill == "" {
		decision.Name = "task-" + decision.Fingerprint[:6]
	}
	for _, occasion := range t.Occasions[max(0, len(t.Occasions)-maxEvidence):] {
		decision.Evidence = append(decision.Evidence, occasion.ID)
	}
	refused := false
	for _, p := range earlier {
		if t.Skill == "" && p.Kind == state.ProposalSkill && (p.Name == decision.Name || t.sharesEvidence(p)) {
			decision.Name, decision.Fingerprint = p.Name, p.Fingerprint
			refused = refused || p.Refused() && !t.doneSince(p)
		}
	}
	often := fact.Of("it was done on {1} separate occasions", len(t.Occasions))
	done := often.String()
	forbidden := slices.DeleteFunc(t.Permissions(), func(permission string) bool {
		return !shell.Forbidden(permission)
	})
	switch {
	case t.Skill != "" && len(t.Pitfalls()) == 0:
		decision.Kind, decision.Reason = mine.ReuseSkill, done+", and the skill "+t.Skill+" is meant for it"
	case t.Skill != "":
		decision.CallFor(mine.UpgradeSkill, fact.Of("history holds a lesson about the skill {1}", t.Skill))
	case len(forbidden) > 0:
		decision.Reason = "it needs risky permissions: it " + strings.Join(forbidden, ", and ")
	case !t.Recurs():
		decision.Reason = fmt.Sprintf("the evidence is thin: %s, and a skill needs %d", done, minOccasions)
	case len(t.WithSteps()) < 2:
		decision.Reason = "it cannot be checked: " + done + ", but history does not show how"
	case t.Objection != "":
		decision.Reason = done + ", but " + t.Objection
	case refused:
		decision.Reason = "it was rejected, and there is no new evidence since"
	default:
		decision.CallFor(mine.NewSkill, fact.Of("{1}, and no skill covers it", often))
	}
	return decision
}

// Recurs reports whether the task was done often enough for a skill.
func (t Task) Recurs() bool { return len(t.Occasions) >= minOccasions }

// WithSteps gives the occasions that show how the task was done.
func (t Task) WithSteps() []reading.Request {
	return slices.DeleteFunc(slices.Clone(t.Occasions), func(r reading.Request) bool { return len(r.Steps) == 0 })
}

// sharesEvidence asks for two records, because one message can ask for two things.
func (t Task) sharesEvidence(p state.Proposal) bool {
	return len(slices.DeleteFunc(slices.Clone(p.Evidence), func(id string) bool {
		return !t.Includes([]string{id})
	})) > 1
}

func (t Task) doneSince(p state.Proposal) bool {
	return slices.ContainsFunc(t.Occasions, func(r reading.Request) bool {
		return r.Record.When.After(p.Created) && !slices.Contains(p.Evidence, r.ID)
	})
}

// Vocabulary gives the words by which a person might name the task.
func (t Task) Vocabulary() words.Set {
	all := t.Name
	for _, occasion := range t.Occasions {
		all += " " + occasion.Text + " " + occasion.Quote
	}
	return words.Of(all)
}
