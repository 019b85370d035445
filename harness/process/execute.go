package process

import (
	"context"
	"syscall"
	"time"

	"github.com/autosure/autosure/state/fact"
)

// launcherGrace lets a launcher tell its scheduler to cancel the job.
const launcherGrace = 10 * time.Second

// execute has the keeper run spec once. For a launcher, begun is closed when its job leaves the queue.
func (s *Supervisor) execute(ctx context.Context, spec Spec, begun <-chan struct{}) (Result, error) {
	path, err := findProgram(spec.Argv[0], spec.Dir, spec.Env)
	if err != nil {
		return Result{}, err
	}
	c := &command{Path: path, Dir: spec.Dir, Argv: spec.Argv, Env: spec.Env, Grace: stopGrace}
	if begun != nil {
		c.Grace, c.LastGrace = launcherGrace, launcherGrace
	}
	streams, err := openStreams(spec)
	if err != nil {
		return Result{}, fact.Error("cannot run {1}: {2}", spec.Argv[0], err)
	}
	defer streams.finish()

	w := &watch{spec: spec, begun: begun}
	admitted := s.freezer.admit(ctx, func() *watch {
		w.leader, err = s.spawn(c, streams)
		if err != nil {
			return nil
		}
		w.keeper = s.link.keeper
		spec.Pulse.restart(w.processes)
		if begun != nil {
			return nil
		}
		return w
	})
	if !admitted {
		return neverStarted(), nil
	}
	if err != nil {
		return Result{}, err
	}
	streams.start(spec)
	return s.await(ctx, w), nil
}

// spawn returns the command's process id, or 0 if it killed the keeper before that was told.
func (s *Supervisor) spawn(c *command, streams *streams) (int, error) {
	if err := s.ensureLink(); err != nil {
		return 0, err
	}
	if err := s.link.wire.send(order{Start: c}, streams.forKeeper()...); err != nil {
		s.dropLink()
		return 0, fact.Error("cannot run {1}: autosure's helper process has ended: {2}", c.Argv[0], err)
	}
	started, _ := s.link.answer()
	switch started.Errno {
	case 0:
		return started.Pid, nil
	case syscall.ENOENT, syscall.EACCES, syscall.ENOEXEC:
		return 0, fact.Error("{1}: {2} ({3}); check its #! line and its mode", c.Argv[0], ErrNotFound, started.Errno)
	case syscall.E2BIG:
		return 0, fact.Error("cannot run {1}: {2}; pass long text in a file or on standard input",
			c.Argv[0], started.Errno)
	default:
		return 0, fact.Error("cannot run {1}: {2}", c.Argv[0], started.Errno)
	}
}

// await watches the command until the keeper reports that all its processes are gone.
func (s *Supervisor) await(ctx context.Context, w *watch) Result {
	var result Result
	end, last, alive := w.wait(ctx, s.link.reports)
	s.freezer.release()
	result.End = end
	if end != Exited {
		_ = s.link.wire.send(order{Stop: true}) // if this fails, the reports end too
		last, alive = s.link.answer()
	}
	result.ExitCode, result.Wall = last.ExitCode, w.elapsed()
	if !alive || last.Problem != nil {
		s.dropLink()
	}
	if !alive {
		result.ExitCode = killedCode
		w.killStrays()
	}
	if end != Exited && result.ExitCode == 0 {
		result.ExitCode = 128 + int(syscall.SIGTERM)
	}
	return result
}
