package remote

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

func handedOver(t *testing.T) *world {
	w := newWorld(t, "")
	w.must(w.keep("first"))
	w.must(Push(t.Context(), w.Project, "x", w.options()))
	return w
}

func (w *world) runJob(lease time.Duration, work func(context.Context) error) error {
	job := Job{Options: w.options(), Lease: lease}
	job.Work = func(ctx context.Context, _ state.ID, _ state.Amendment) error { return work(ctx) }
	return job.Run(w.t.Context(), w.Project, "x")
}

func TestOfRunnersThatStartTogetherOneWorks(t *testing.T) {
	w := handedOver(t)
	runners := []*world{w.clone("a"), w.clone("b"), w.clone("c")}
	var idle, all sync.WaitGroup
	idle.Add(len(runners)) // Each counts once: when it begins work, or when it leaves without any.
	for _, r := range runners {
		all.Go(func() {
			arrive := sync.OnceFunc(idle.Done)
			defer arrive()
			err := r.runJob(time.Hour, func(context.Context) error {
				arrive()
				idle.Wait()
				return r.keep(r.Repo.Root)
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	events, claims := w.there("rev-list", "--count", state.Branch), w.there("for-each-ref", claimPrefix)
	if events != "2" || claims != "" {
		t.Fatalf("%s events; claims: %q", events, claims)
	}
}

func TestARunnerThatLostItsClaimPushesNothing(t *testing.T) {
	w := handedOver(t)
	runner, ref := w.clone("runner"), claimPrefix+"x"
	var theirs git.RefUpdate
	err := runner.runJob(time.Hour, func(ctx context.Context) error {
		l, err := connect(ctx, w.Project, Options{})
		if err != nil {
			return err
		}
		theirs, err = l.planClaim("x", claim{"the next job", time.Now().Add(time.Hour)})
		if err != nil {
			return err
		}
		return errors.Join(l.remote.Push(ctx, theirs), runner.keep("late"))
	})
	if !errors.Is(err, errClaimed) || w.there("rev-list", "--count", state.Branch) != "1" ||
		w.there("rev-parse", ref) != string(theirs.New) {
		t.Fatal(err)
	}
}

func TestAJobThatCannotPushStopsAndLeavesTheRunToTheNext(t *testing.T) {
	w := handedOver(t)
	runner := w.clone("runner")
	err := runner.runJob(2*time.Second, func(ctx context.Context) error {
		if err := os.Rename(w.bare, w.bare+".away"); err != nil {
			return err
		}
		<-ctx.Done()
		return errors.Join(os.Rename(w.bare+".away", w.bare), runner.Journal.Append(func(tx *state.Tx) error {
			run, _ := tx.Run("x")
			run.Ending = state.Ending{Status: state.Stopped, Reason: state.StopRequested} // as the loop does
			tx.PutRun(run)
			return tx.Record(state.Event{Kind: state.EventFinish, Subject: "Stop"})
		}))
	})
	if err == nil || !strings.Contains(err.Error(), "could not be renewed in time") {
		t.Fatal(err)
	}
	worked := false
	w.must(w.runJob(time.Hour, func(context.Context) error { worked = true; return nil }))
	if !worked {
		t.Fatal(w.out.String())
	}
}

func TestAPersonsChangeEndsTheJobAndBothSidesStay(t *testing.T) {
	w := handedOver(t)
	runner := w.clone("runner")
	err := runner.runJob(4*time.Second, func(ctx context.Context) error {
		held, err := runner.Home.RunLock("x").Take("test")
		if err != nil {
			return err
		}
		defer held.Release(true)
		err = errors.Join(w.keep("the person's"), Push(t.Context(), w.Project, "x", Options{}),
			runner.keep("the job's"))
		if err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "work ended early") {
		t.Fatalf("%v\n%s", err, &runner.out)
	}
	fork := "autosure/run/x-" + runner.Home.Machine[:6]
	if w.there("show", "autosure/run/x:work") != "the person's" || w.there("show", fork+":work") != "the job's" {
		t.Fatal(runner.out.String())
	}
}
