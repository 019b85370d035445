package mine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/history/shell"
	"github.com/autosure/autosure/state/fact"
)

const (
	maxInputs = 6
	// maxThin bounds the decisions about work that has not repeated enough.
	maxThin = 5
)

type decider struct {
	Options
	names []string // of the decisions so far
}

// Decide gives a decision for each piece of repeated work in the log, those that call for a skill
// first. With Options.Ask it gives the one decision about that. The same log always gives the same decisions.
func Decide(log *history.Log, opts Options) ([]Decision, error) {
	t, d := newTimeline(log), &decider{Options: opts}
	taken := make([]bool, len(t.actions))
	found := t.workflows(taken, minConversations)
	found = distinct(append(found, t.workflows(taken, 2)...))
	if strings.TrimSpace(opts.Ask) != "" {
		decision, err := d.asked(t, found)
		return []Decision{decision}, err
	}
	decisions, thin := []Decision{}, 0
	for _, w := range found {
		if w.support() < minConversations {
			thin++
			if thin > maxThin {
				continue
			}
		}
		decision, err := d.decide(w, w.separate(w.successes()), "")
		if err != nil {
			return nil, err
		}
		decisions = append(decisions, decision)
	}
	if len(decisions) == 0 && len(t.actions) > 0 {
		decisions = append(
			decisions,
			Decision{Kind: None, Name: "one-off-work",
				Evidence: []string{log.Records[t.actions[len(t.actions)-1].record].ID},
				Reason: fmt.Sprintf("one-off: no sequence of steps repeats among the %d that history holds",
					len(t.actions))},
		)
	}
	return Ranked(decisions), nil
}

// Ranked puts the decisions that call for a skill first, and names a skill to reuse only once.
func Ranked(decisions []Decision) []Decision {
	reused := map[string]bool{}
	decisions = slices.DeleteFunc(decisions, func(d Decision) bool {
		if d.Kind != ReuseSkill {
			return false
		}
		again := reused[d.Name]
		reused[d.Name] = true
		return again
	})
	rank := []Kind{UpgradeSkill, NewSkill, ReuseSkill, None}
	slices.SortStableFunc(decisions, func(a, b Decision) int {
		return slices.Index(rank, a.Kind) - slices.Index(rank, b.Kind)
	})
	return decisions
}

// decide judges a workflow on the given successes. An empty name is made up from the steps.
func (d *decider) decide(w workflow, runs []run, name string) (Decision, error) {
	described := runs
	if len(runs) == 0 {
		described = w.runs
	}
	spec, t := w.spec(described)
	decision := Decision{Kind: None, Evidence: w.evidence(), Fingerprint: w.fingerprint()}
	record := fact.Of("{1} steps succeeded together in {2} separate conversations", len(spec.Steps), w.support())
	if name == "" {
		name = spec.Name
	}
	skill, covered := d.closestSkill(w, spec, name)
	if skill == nil {
		decision.Name = d.freeName(name, decision.Fingerprint)
	} else {
		decision.Name = skill.Name
	}
	obstacle := d.obstacle(w, runs, spec, decision)
	switch {
	case covered:
		decision.Kind, decision.Reason = ReuseSkill, "the skill "+skill.Name+" already has these steps"
	case obstacle != "":
		decision.Reason = obstacle
	case skill != nil:
		decision.CallFor(UpgradeSkill, fact.Of("{1}, and the skill {2} covers only part of that", record, skill.Name))
	default:
		decision.CallFor(NewSkill, fact.Of("{1}, and no skill covers them", record))
	}
	d.names = append(d.names, decision.Name)
	if decision.Kind != NewSkill && decision.Kind != UpgradeSkill {
		return decision, nil
	}
	var err error
	spec.Name, decision.Spec = decision.Name, spec
	spec.Cases, err = w.cases(runs, t)
	return decision, err
}

// obstacle says why a workflow must not become a skill, if anything speaks against it.
func (d *decider) obstacle(w workflow, runs []run, spec *Spec, decision Decision) string {
	switch {
	case len(spec.Permissions.Risks) > 0:
		return "it needs risky permissions: it " + strings.Join(spec.Permissions.Risks, ", and ")
	case len(w.runs) == 1:
		return fmt.Sprintf("one-off: it was done once, and a skill is tested on at least %d recorded cases",
			minConversations)
	case len(runs) < minConversations:
		return fmt.Sprintf(
			"the evidence is thin: "+
				"it was done %d times and succeeded in %d of the %d separate conversations that a skill needs",
			len(w.runs), w.support(), minConversations,
		)
	case spec.Permissions.Network:
		return "it cannot be checked: it uses the network, and a shadow test has none"
	case len(spec.Inputs) > maxInputs:
		return fmt.Sprintf("one-off: the same programs ran, but %d of their arguments differed each time",
			len(spec.Inputs))
	case d.Ask == "" && !slices.ContainsFunc(w.steps(runs[0]), func(s shell.Step) bool { return !isRoutine(s) }):
		return "these are routine commands that an agent needs no skill for"
	case d.Ask == "" && d.instructed(w):
		return "the agent's standing instructions have these steps already"
	case !hasNewEvidence(d.Rejected, decision.Fingerprint, decision.Evidence):
		return "it was rejected, and there is no new evidence since"
	}
	return ""
}

// hasNewEvidence reports whether something was never rejected, or has evidence that no rejection of it had.
func hasNewEvidence(rejected []Rejection, fingerprint string, evidence []string) bool {
	return slices.ContainsFunc(evidence, func(id string) bool {
		return !slices.ContainsFunc(rejected,
			func(r Rejection) bool { return r.Fingerprint == fingerprint && slices.Contains(r.Evidence, id) })
	})
}

// freeName keeps a new skill from taking the name of an unrelated one.
func (d *decider) freeName(name, fingerprint string) string {
	if slices.Contains(d.names, name) ||
		slices.ContainsFunc(d.Skills, func(s Skill) bool { return strings.EqualFold(s.Name, name) }) {
		return name + "-" + fingerprint[:6]
	}
	return name
}
