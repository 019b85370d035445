package loop

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
)

const maxFiles = 10

// record commits a round: its attempt and any revert, its kept commit, and its journal entry, in one step.
func (r *runner) record(a *attempt) error {
	if err := r.complete(a); err != nil {
		return err
	}
	novel := r.novel(a)
	var item state.Item
	err := r.update(func(tx *state.Tx, run *state.Run) ([]state.Event, error) {
		reverted, err := r.branch(tx, run, a)
		if err != nil {
			return nil, err
		}
		tally(run, a, novel, r.opts, time.Now())
		tx.PutRound(r.id, a.round)
		if a.item != nil && a.counts() {
			item = advance(*a.item, a.round, a.is == state.Kept || a.is == state.Unchanged && a.confirmed && a.reason == "", r.opts.PatienceLimit())
			tx.PutItem(r.id, item)
			tallyItem(run, item)
		}
		if err := r.moveOn(tx, run, a); err != nil {
			return nil, err
		}
		event := state.Event{Kind: state.EventRound, Subject: Line(a.round), Round: a.round.N, Verdict: a.is, Attempt: a.round.Attempt}
		events := []state.Event{event}
		if reverted {
			event.Kind, event.Subject = state.EventRevert, fmt.Sprintf("revert round %d (%s)", a.round.N, a.reason)
			events = append(events, event)
		}
		return events, nil
	})
	if errors.Is(err, git.ErrCheckedOut) || errors.Is(err, git.ErrRefMoved) {
		return fmt.Errorf("a branch of this run is in a person's hands (%w); switch away from it, or put it back, then: autosure resume %s", err, r.id)
	} else if err != nil {
		return err
	}
	a.saved.drop()
	r.remember(a, item)
	r.announce(a)
	return nil
}

// complete fills in the round's record, and makes the commit for the run's branch if it is kept.
func (r *runner) complete(a *attempt) error {
	round := &a.round
	round.Verdict, round.Reason, round.Detail, round.Output, round.Metric = a.is, a.reason, a.detail, a.output, a.value
	if len(a.undone) > 0 {
		round.Detail = strings.TrimSpace(round.Detail + " Edits inside submodules cannot be kept; they were put back, and saved in " + strings.Join(a.undone, ", "))
	}
	round.Took = config.Duration(time.Since(round.Started).Round(time.Millisecond))
	from, err := r.repo.TreeOf(round.From)
	if err != nil {
		return err
	}
	if a.tree != a.start {
		changes, err := r.repo.DiffTrees(from, a.tree)
		if err != nil {
			return err
		}
		round.Changed = len(changes)
		for _, change := range changes[:min(len(changes), maxFiles)] {
			round.Files = append(round.Files, state.Brief(change.Path, 200))
		}
	}
	if a.is != state.Kept {
		return nil
	}
	subject, body := describe(*round)
	event := state.Event{Subject: subject, Body: strings.TrimSpace(strings.TrimSpace(body+"\n\n"+a.detail) + r.carried(a.round)), Run: r.id, Round: round.N}
	round.Commit, err = r.repo.WriteCommit(git.Commit{Tree: a.kept, Parents: []git.Hash{r.current().Head}, Message: event.Message(), Sign: true})
	return err
}

// carried lists the latest rounds whose work a kept round's commit holds too.
func (r *runner) carried(kept state.Round) (list string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, round := range slices.Backward(r.recent) {
		if round.Verdict == state.Carried && round.Attempt == kept.From {
			subject, _ := describe(round)
			list, kept = fmt.Sprintf("\n- Round %d: %s%s", round.N, subject, list), round
		}
	}
	if list == "" {
		return ""
	}
	return "\n\nIt builds on:" + list
}

// branch moves the run's two branches, and reports whether the attempt was reverted.
func (r *runner) branch(tx *state.Tx, run *state.Run, a *attempt) (reverted bool, err error) {
	attempts, head := run.Attempts, run.Head
	if a.tree != a.start || a.is == state.Kept {
		a.round.Attempt = a.saved.commit
		if a.round.Attempt == "" || a.saved.parent != attempts {
			if a.round.Attempt, err = r.attemptCommit(a.round, a.tree, attempts); err != nil {
				return false, err
			}
		}
		run.Attempts = a.round.Attempt
		switch {
		case a.is == state.Kept:
			run.Head, run.Work = a.round.Commit, a.round.Commit
		case r.opts.InPlace, a.is == state.Carried && a.item == nil:
			run.Work = a.round.Attempt
		case a.is == state.Unchanged:
			run.Work = run.Head // it undid what was carried, or did what another round has done
		case a.is != state.Carried:
			reverted = true
			if run.Attempts, err = r.revertCommit(a.round, run.Work); err != nil {
				return false, err
			}
		}
	}
	tx.Move(git.RefUpdate{Name: run.AttemptsRef(), Old: attempts, New: run.Attempts})
	tx.Move(git.RefUpdate{Name: run.Ref(), Old: head, New: run.Head})
	return reverted, nil
}

func (r *runner) revertCommit(round state.Round, work git.Hash) (git.Hash, error) {
	tree, err := r.repo.TreeOf(work)
	if err != nil {
		return "", err
	}
	event := state.Event{
		Subject: fmt.Sprintf("Revert round %d: %s", round.N, round.Reason), Body: round.Detail,
		Run: r.id, Round: round.N, Verdict: round.Verdict, Attempt: round.Attempt,
	}
	return r.repo.WriteCommit(git.Commit{Tree: tree, Parents: []git.Hash{round.Attempt}, Message: event.Message()})
}

// moveOn lets the messages behind a denied instruction have their turns, unless the watcher has paused.
func (r *runner) moveOn(tx *state.Tx, run *state.Run, a *attempt) error {
	denied := a.action.Kind == recovery.Block && a.action.Cause == state.CausePermission
	if !denied && (a.message == nil || a.action.Kind != recovery.Proceed) {
		return nil
	}
	if !denied {
		_, err := r.countDenial(tx, false)
		return err
	}
	watcher, err := tx.Watcher(r.host.Home)
	if len(run.Messages) > 0 && (!r.host.Watching || !watcher.Paused()) {
		tell(run, recovery.Restart)
	}
	return err
}

func (r *runner) announce(a *attempt) {
	r.host.Say(Line(a.round))
	switch {
	case a.reason == state.Protected, a.reason == state.OutOfScope, a.value != nil, len(a.undone) > 0:
		r.host.Say("  " + a.round.Detail)
	case a.reason == state.Question:
		r.notify("block", "question "+a.round.Summary, "The agent asks: "+state.Digest(a.round.Summary, 600))
	}
	for _, operation := range slices.Compact(a.round.Denied) {
		r.host.Say("  denied, and the turn went on: " + operation)
	}
}

// Line gives a round in one line.
func Line(round state.Round) string {
	line := fmt.Sprintf("round %d %s", round.N, round.Verdict)
	if round.Reason != "" {
		line += " (" + string(round.Reason) + ")"
	}
	if round.Item != "" {
		line += " [" + state.Brief(round.Item, 60) + "]"
	}
	if round.Verdict == state.RoundFailed {
		return line + ": " + cmp.Or(round.Detail, "the agent's turn failed")
	}
	if round.Summary == "" && round.Changed == 0 {
		return line
	}
	subject, _ := describe(round)
	return line + ": " + subject
}
