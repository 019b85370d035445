package loop

import (
	"strings"

	"github.com/autosure/autosure/harness/plan"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// draftName is the file in which the agent is asked to write its plan.
const draftName = "autosure-plan.md"

// takePlan ends the round of --plan auto. None of its files are kept: the plan goes to the journal, and
// to a file that the person may change.
func (w *worker) takePlan(a *attempt) error {
	r := w.runner
	a.end(state.Unchanged, "")
	if a.round.Claim == state.ClaimBlocked {
		return nil
	}
	draft, err := r.findDraft(a)
	if err != nil {
		return err
	}
	found, event, err := readPlan(draft, state.Batch{}, nil)
	if err == nil && found.Open() == 0 {
		err = fault.Usage("every task of the plan is ticked")
	}
	if err != nil {
		a.result.Reason, a.result.Detail = state.NoPlan, state.Within(fact.OfError(err), state.Brief, 300)
		if a.outcome.Question {
			a.result.Reason = state.Question
		}
		return nil
	}
	event.Written = text.Decode(draft)
	a.planned, a.result.Detail = &event, fact.Of("It wrote a plan of {1} tasks.", found.Open())
	if err := writePrivate(r.tasks.file.path, draft); err != nil {
		return err
	}
	return r.tasks.file.takeUp(draft)
}

// findDraft gives the file that the agent was asked for, or else any other plan that it wrote, or its last message.
func (r *runner) findDraft(a *attempt) ([]byte, error) {
	changes, err := r.repo.DiffTrees(a.start, a.tree)
	if err != nil {
		return nil, err
	}
	var other []byte
	for _, change := range changes {
		if !change.NewMode.Regular() ||
			change.Path != draftName && (other != nil || !strings.HasSuffix(change.Path, ".md")) {
			continue
		}
		data, err := r.repo.ReadBlob(change.New)
		if err != nil || change.Path == draftName {
			return data, err
		}
		if _, err := plan.Read(data); err == nil {
			other = data
		}
	}
	if other != nil {
		return other, nil
	}
	return []byte(a.outcome.Summary + "\n"), nil
}

// showPlan starts on the plan that a round has just written.
func (t *tasks) showPlan() error {
	if err := t.use(t.file.text, false); err != nil {
		return err
	}
	t.say(t.describe()...)
	for _, item := range t.with(state.ItemPending) {
		t.say("  " + state.Brief(item.Name, 120))
	}
	t.say("You may change that file at any time. A change takes effect at the next task.")
	return nil
}
