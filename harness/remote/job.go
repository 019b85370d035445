package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/remote/host"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// Job is one CI job's work on a run.
type Job struct {
	Options
	// Lease is how long a claim outlives the job. Work is pushed, and the claim renewed, four times as often.
	Lease time.Duration
	// PullRequest opens or updates the run's pull request at the end.
	PullRequest bool
	// Revive also continues a run that a person stopped, or that has ended.
	Revive bool
	// Work continues the run for a bounded time, after the amendment if that is set.
	// It must stop cleanly when its context ends.
	Work func(context.Context, state.ID, state.Amendment) error
}

// Run fetches, claims the run, works on it, pushes, and gives the claim up. It gives Work's error
// when nothing else failed. Finding the run claimed or ended is no error.
func (j Job) Run(ctx context.Context, project *state.Project, typed string) error {
	var l *link
	var h *host.Host
	var err error
	if j.PullRequest { // A refused token should not show only after a night's work.
		l, h, err = connectForPull(ctx, project, j.Options)
	} else {
		l, err = connect(ctx, project, j.Options)
	}
	if err != nil {
		return err
	}
	id, err := j.due(ctx, l, typed)
	if id == "" {
		return err
	}
	mine, err := l.take(ctx, id, jobName(), j.Lease)
	if errors.Is(err, errClaimed) {
		l.say(fact.Of("Nothing to do: {1}.", fact.OfError(err)))
		return nil
	} else if err != nil {
		return err
	}
	// What was done is pushed also after the job was told to end.
	always := context.WithoutCancel(ctx)
	release := func(plan func() ([]git.RefUpdate, error)) error {
		return l.extend(always, id, claim{job: mine.job}, plan)
	}

	// Another job may have come and gone between the first fetch and the claim.
	var still state.ID
	if err = l.fetch(ctx); err == nil {
		still, err = j.due(ctx, l, string(id))
	}
	if still == "" {
		return errors.Join(err, release(nil))
	}
	l.say(fact.Of("Run {1} is {2}.", id, mine))
	outcome := j.work(ctx, l, id, mine)

	// This finds out whether attempts stay behind while there is still a push to come, which reports any failure.
	_, _ = l.checkpoint(always, id, claim{mine.job, time.Now().Add(j.Lease)})
	pushed := id
	err = release(func() ([]git.RefUpdate, error) { return l.planShare(always, &pushed) })
	if err := l.bundleUnpushed(always, pushed, err != nil); err != nil {
		l.say(fact.Of("Warning: {1}", fact.OfError(err)))
	}
	if err != nil {
		_ = release(nil) // Otherwise it expires.
		return fact.Error("{1}\nThe latest rounds are only in this clone; keep them with: autosure sync --push {2}",
			err, id)
	}
	l.say(fact.Of("Pushed the journal and run {1} to {2}.", pushed, l.remote.Name))
	view, run, err := project.Find(string(id))
	if err == nil && j.PullRequest && pushed == id && run.Head != run.Base {
		_, err = l.publishRun(always, h, view, run)
	}
	return cmp.Or(err, outcome)
}

// due joins the fetched journal, and gives the run's id if it should be worked on.
func (j Job) due(ctx context.Context, l *link, typed string) (state.ID, error) {
	if _, err := l.join(ctx); err != nil {
		return "", err
	}
	_, run, err := l.Find(typed)
	if err != nil {
		return "", err
	}
	if !j.Revive && !run.Active() && run.Reason != state.TimeSlice {
		l.say(fact.Of("Nothing to do for run {1} ({2}). {3}\nTo go on all the same, add --revive.",
			run.ID, fact.Word(run.Status), run.Words()))
		return "", nil
	}
	if err := l.needKeptWork(run); err != nil {
		return "", err
	}
	return run.ID, nil
}

// work calls Work, and meanwhile pushes its rounds and renews the claim. It ends Work early when
// the claim is about to lapse, or when the rounds cannot be saved.
func (j Job) work(ctx context.Context, l *link, id state.ID, mine claim) error {
	view, run, err := l.Find(string(id))
	if err != nil {
		return err
	}
	adoption, err := l.branchOf(view, run).adoption(ctx)
	if err != nil {
		return err
	}
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	margin := j.Lease / 8 // for clocks that differ, and for Work to end
	lapse := time.AfterFunc(time.Until(mine.expires)-margin, func() {
		stop(fact.Error("the claim could not be renewed in time"))
	})
	defer lapse.Stop()
	done := make(chan error, 1)
	go func() { done <- j.Work(working, id, adoption) }()

	for unsaved := 0; ; {
		select {
		case err := <-done:
			if ctx.Err() == nil && working.Err() != nil {
				return errors.Join(fact.Error("work ended early: {1}", context.Cause(working)), l.leaveToNextJob(id))
			}
			return err
		case <-time.After(j.Lease / 4):
		}
		mine.expires = time.Now().Add(j.Lease)
		saved, renewed := l.checkpoint(context.WithoutCancel(ctx), id, mine)
		if renewed == nil {
			lapse.Reset(time.Until(mine.expires) - margin)
		}
		if saved == nil {
			unsaved = 0
			continue
		}
		if renewed == nil {
			unsaved++
		}
		if errors.Is(saved, errClaimed) || errors.Is(saved, state.ErrHostedHere) || unsaved == 2 {
			stop(saved)
		} else {
			l.say(fact.Of("The latest rounds are not pushed yet: {1}", fact.OfError(saved)))
		}
	}
}

// leaveToNextJob records that it was this job, and no person, that stopped the run.
func (l *link) leaveToNextJob(id state.ID) error {
	return l.Journal.Append(func(tx *state.Tx) error {
		run, err := tx.Run(id)
		if err != nil || run.Status != state.Stopped {
			return err
		}
		message := fact.Of("The CI job could no longer push, and left the run to the next job.")
		run.Ending = state.End(state.Stopped, state.TimeSlice, message)
		tx.PutRun(run)
		return tx.Record(state.Event{Kind: state.EventSync, Run: id, Subject: string(id) + ": left to the next job"})
	})
}

// checkpoint pushes the rounds so far with the renewed claim, or failing that the claim alone.
func (l *link) checkpoint(ctx context.Context, id state.ID, mine claim) (saved, renewed error) {
	ctx, cancel := context.WithDeadline(ctx, mine.expires)
	defer cancel()
	run := id
	saved = l.extend(ctx, id, mine, func() ([]git.RefUpdate, error) { return l.planShare(ctx, &run) })
	if saved == nil && l.leftBehind != "" && run == id {
		// What stays behind is lost with the runner, so the rounds to come must not follow it.
		return l.Journal.SkipUnsentAttempts(id, l.refs[id.RemoteAttemptsRef()]), nil
	}
	if saved == nil {
		return nil, nil
	}
	return saved, l.extend(ctx, id, mine, nil)
}

// jobName tells this job from every other, also from an earlier one on the same machine.
func jobName() string {
	id := cmp.Or(os.Getenv("GITHUB_RUN_ID"), os.Getenv("CI_JOB_ID"))
	number := strings.Join(strings.Fields(text.Line(id, 30)), "")
	return strings.TrimPrefix(number+"-", "-") + "job-" + strings.ToLower(rand.Text()[:10])
}
