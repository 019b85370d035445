package learn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/cognition"
	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/harness/learn/tasks"
	"github.com/autosure/autosure/state/text"
)

// The other questions look for what could be learned, each in its own part of the findings. Screening sees all
// that is about to be proposed at once, beside what the agent has, and looks for reasons against it.

// maxShownEvidence bounds the lines of history that are shown with one item.
const maxShownEvidence = 3

const notAgain = "nothing shows that it will be needed again"

// screenItem is a rule that holds, or a task or workflow that calls for a new skill.
type screenItem struct {
	// gist is the thing itself, and text the same with its evidence.
	gist, text string
	// ordered says that the owner gave it as a standing rule in their own words, so it is not too general to keep.
	ordered bool
	// lasts says that they gave it outright, or on two occasions, so it is not about one piece of work.
	lasts bool
	// objection is where the reason against it goes. One that is there already stands, unless the item is to be kept.
	objection *string
}

type screenVerdict struct {
	Number, Same   int
	Verdict, Quote string
}

// screen gives an objection to each item that is not worth a proposal.
func (p *proposer) screen(ctx context.Context, items []screenItem) error {
	if len(items) == 0 {
		return nil
	}
	known := append(model.Documents(p.documents), model.Named("Skills", p.skillDescriptions()), p.skillLinesLike(items))
	numbered := model.Numbered(items, func(item screenItem) string { return item.text })
	answer, err := model.Ask[struct{ Screened []screenVerdict }](ctx, p.client, model.Question{
		Name: "screen", Key: "screened",
		Sections: append(slices.Clip(known), model.Section{Heading: "Items", Lines: numbered}),
	})
	listed := func(number int) bool { return number >= 1 && number <= len(items) }
	verdicts := slices.DeleteFunc(answer.Screened, func(v screenVerdict) bool { return !listed(v.Number) })
	for _, v := range verdicts {
		if v.Verdict == "keep" {
			*items[v.Number-1].objection = ""
		}
	}
	for _, v := range verdicts {
		item := items[v.Number-1]
		switch {
		case v.Verdict == "known" && reading.QuotesAny(known, v.Quote):
			*item.objection = "the agent's documents or skills cover it"
		// Of two items that repeat each other, one stays.
		case v.Verdict == "repeated" && listed(v.Same) && v.Same != v.Number && *items[v.Same-1].objection == "":
			*item.objection = "another finding says the same"
		case v.Verdict == "general" && !item.ordered:
			*item.objection = "an agent does it right without instructions"
		case v.Verdict == "passing" && !item.lasts:
			*item.objection = notAgain
		}
	}
	return err
}

// screenWorkflows turns down commands that need no script, before minutes go into running them. Most that repeat in a
// software project are its ordinary build and tests.
func (p *proposer) screenWorkflows(ctx context.Context, decisions []mine.Decision) error {
	objections := make([]string, len(decisions))
	var items []screenItem
	for i, decision := range decisions {
		if decision.Kind == mine.NewSkill {
			steps := text.Line(strings.Join(decision.Spec.Steps, " ; "), 800)
			described := fmt.Sprintf("Task, done %d times, to become a script: %s", len(decision.Evidence), steps)
			items = append(items, screenItem{gist: steps, text: described, objection: &objections[i]})
		}
	}
	err := p.screen(ctx, items)
	for i, objection := range objections {
		if objection != "" {
			decision := &decisions[i]
			decision.Kind, decision.Spec, decision.Reason = mine.None, nil, decision.Reason+"; but "+objection
		}
	}
	return err
}

func (u *understanding) screenItems() []screenItem {
	var items []screenItem
	for i, candidate := range u.candidates {
		if candidate.Holds() {
			var orders []history.Record
			for _, rule := range candidate.Support {
				if rule.Lasting && rule.Record.Kind == history.Said {
					orders = append(orders, rule.Record)
				}
			}
			if candidate.Doubtful() {
				u.candidates[i].Objection = notAgain
			}
			items = append(items, screenItem{
				gist: candidate.Text, text: describeRule(candidate), objection: &u.candidates[i].Objection,
				ordered: len(orders) > 0,
				lasts:   len(cognition.Plain(orders)) > 0 || len(history.Occasions(orders)) > 1,
			})
		}
	}
	for i, task := range u.tasks {
		if task.Skill == "" && task.Recurs() {
			gist := task.Name + " " + task.Occasions[0].Text
			items = append(items, screenItem{gist: gist, text: describeTask(task), objection: &u.tasks[i].Objection})
		}
	}
	return items
}

func describeRule(candidate cognition.Candidate) string {
	described := "Rule: " + candidate.Text
	for _, rule := range candidate.Support[max(0, len(candidate.Support)-maxShownEvidence):] {
		speaker := "the owner"
		if rule.Record.Kind == history.Noted {
			speaker = "the agent's note"
		}
		described += fmt.Sprintf(" | %s, %s: %s", speaker, rule.Record.Day(), rule.Wording())
	}
	return described
}

func describeTask(task tasks.Task) string {
	described := fmt.Sprintf("Task, done %d times, to become a skill: %s", len(task.Occasions), task.Name)
	shown := task.WithSteps()
	for _, occasion := range shown[max(0, len(shown)-maxShownEvidence):] {
		var done []string
		for _, point := range slices.Concat(occasion.Steps, occasion.Pitfalls) {
			done = append(done, point.Text)
		}
		described += " | " + text.Line(occasion.Wording(), 160) + ": " + text.Line(strings.Join(done, " "), 800)
	}
	return described
}
