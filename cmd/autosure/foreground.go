package main

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"
	"time"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// foreground carries out a command that starts work, and stays until that work has ended.
func foreground(ctx context.Context, e *env, request harness.Request, slice time.Duration, asJSON bool) error {
	project, err := e.open()
	if err != nil {
		return err
	}
	outliveReader()
	lines := e.out
	if asJSON {
		lines = e.err
	}
	screen := newScreen(lines, false)
	id, err := host(ctx, e, request, slice, screen)
	screen.close()
	if err != nil || id == "" {
		return err
	}
	view, run, err := awaitEnd(ctx, project, id, false)
	if err != nil {
		return err
	}
	failure := screen.failure(id)
	if asJSON {
		status, err := project.StatusWithRounds(view, run)
		if err := cmp.Or(err, printJSON(e.out, status)); err != nil {
			return err
		}
	} else if run.Rehearsed || failure == nil {
		summary, err := report.Of(project, view, run)
		if err != nil {
			return err
		}
		e.say("\n" + summary.Terminal())
	}
	if failure == nil && run.Reason == state.Misconfigured {
		return fault.Refusal(fact.Text(run.Message))
	}
	return cmp.Or(failure, error(ended(run.Status)))
}

// host gives the id of the run that the command was about, once this process hosts nothing any more.
func host(ctx context.Context, e *env, request harness.Request, slice time.Duration, screen *screen) (state.ID, error) {
	dir, err := filepath.Abs(e.dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", err
	}
	options := harness.Options{Screen: screen}
	if cfg, err := e.project.Config(); err == nil {
		options.Agents = cfg.Run.With(request.Options).Parallel
	}
	if slice > 0 {
		options.Deadline = time.Now().Add(slice)
	}
	server := harness.Open(ctx, e.project, options)
	defer server.Close()
	defer server.Wait()
	// Commands that were dropped earlier come first, so that an old stop does not end this run.
	server.Yield(ctx)
	request.Dir = dir
	done, err := server.Do(ctx, request)
	if err != nil {
		return "", err
	}
	screen.focus(done.Run)
	if done.Run == "" || request.Verb == inbox.Follow || request.Verb == inbox.Feedback {
		screen.Say("", done.Reply)
	}
	listening, stop := context.WithCancel(ctx)
	var listener sync.WaitGroup
	listener.Go(func() { server.Listen(listening) })
	server.Wait()
	stop()
	listener.Wait()
	return done.Run, nil
}

// awaitEnd waits while another process hosts the run. With stopping set, new work also ends the wait.
func awaitEnd(ctx context.Context, project *state.Project, id state.ID, stopping bool) (state.View, state.Run, error) {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		hosted := project.Home.RunLock(id).Held()
		view, run, err := project.Find(string(id))
		if err != nil || !run.Active() || !hosted || stopping && run.Busy() {
			return view, run, err
		}
		select {
		case <-ctx.Done():
			return view, run, ctx.Err()
		case <-time.After(pause):
		}
	}
}
