// Package harness wires the parts together. The command line, dropped files and the web page all
// produce the same requests, one dispatcher carries them out, and the process that does so hosts
// the runs that they start.
package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/loop"
	"github.com/autosure/autosure/harness/notify"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// Screen is where a server tells what happens. Its methods are called from several goroutines.
type Screen interface {
	// Say takes a line about a run, or with an empty id about the server itself.
	Say(run state.ID, line string)
	// Show takes what a run is doing at the moment. It is empty once the run has left this process.
	Show(run state.ID, live state.Live)
	// Ended takes a run that this process hosted, and the error that ended it, if one did.
	Ended(run state.Run, err error)
}

// Options say how a server works.
type Options struct {
	Screen Screen
	// Agents raises the configured cap on agents at once.
	Agents int
	// Deadline, if set, is when hosted runs stop and stay ready to resume.
	Deadline time.Time
}

// Server carries out commands and hosts runs.
type Server struct {
	*state.Project
	Options
	// life ends the hosted runs. Requests come and go, so it is the one context that is stored.
	life     context.Context
	pool     *loop.Pool
	notifier *notify.Notifier
	status   *statusFile
	// watcher is the lock, while this server is the checkout's watcher.
	watcher *state.HeldLock

	// box is nil where the checkout cannot have an inbox, for the reason in noBox.
	box      *inbox.Box
	noBox    error
	draining sync.Mutex

	// work counts the hosted runs and other jobs, and idle is signalled when one ends.
	mu   sync.Mutex
	work int
	idle *sync.Cond
}

// Open gives a server whose runs stop when ctx ends. Close it after Wait.
func Open(ctx context.Context, project *state.Project, options Options) *Server {
	cfg, err := project.Config()
	if err != nil {
		cfg = config.Default() // each command that needs the configuration reports the mistake
	}
	s := &Server{
		Project: project, Options: options, life: ctx, pool: loop.NewPool(max(options.Agents, cfg.Workspace.MaxAgents)),
	}
	s.idle = sync.NewCond(&s.mu)
	s.box, s.noBox = inbox.Open(project.Repo.Root, project.Repo)
	s.notifier = notify.New(NotifyOptions(project, cfg))
	s.status = newStatusFile(project, s.noBox == nil)
	return s
}

// NotifyOptions say where a checkout's notifications go.
func NotifyOptions(project *state.Project, cfg config.Config) notify.Options {
	return notify.Options{
		Notify: cfg.Notify, Root: project.Repo.Root, Spool: filepath.Join(project.Home.Dir, "notifications"),
		DedupeTTL: cfg.Recovery.DedupeTTL.D(),
	}
}

// Wait returns once the server hosts nothing.
func (s *Server) Wait() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.work > 0 {
		s.idle.Wait()
	}
}

// Close brings status.json up to date, and gives notifications a last chance.
func (s *Server) Close() {
	if s.watcher != nil {
		s.watcher.Release(true)
	}
	s.status.close()
	s.notifier.Close()
}

func (s *Server) spawn(job func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.work++
	go func() {
		job()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.work--
		s.idle.Broadcast()
	}()
}

// host sees that an active run has a host: this process, unless another has the run's lock. held
// is the lock, if the caller has taken it already.
//
// A command commits first and then tries the lock; a host releases the lock first and then reads the
// record once more. So whichever comes second finds the run, and none is left without a host.
func (s *Server) host(id state.ID, held *state.HeldLock) (err error) {
	lock := s.Home.RunLock(id)
	if held == nil {
		held, err = lock.Take("")
		if held == nil {
			lock.Wake()
			return err
		}
	}
	s.spawn(func() {
		run, err := loop.Run(s.life, s.hostFor(id, held), id)
		_ = os.Remove(s.Home.LiveFile(id))
		if run.Active() && errors.Is(context.Cause(s.life), loop.ErrShutdown) {
			held.Leave()
		} else {
			held.Release(!run.Active())
		}
		s.status.changed()
		s.Screen.Show(id, state.Live{})
		s.Screen.Ended(run, err)
		if _, again, _ := s.Find(string(id)); again.Active() && !run.Active() && s.life.Err() == nil {
			s.complain(s.host(id, nil))
		}
	})
	return nil
}

func (s *Server) hostFor(id state.ID, held *state.HeldLock) loop.Host {
	return loop.Host{
		Project: s.Project, Pool: s.pool, Woken: held.Woken, Watching: s.watcher != nil, Deadline: s.Deadline,
		Yield: s.Yield, Notify: s.notifier.Send, Changed: s.status.changed,
		Expose: s.expose,
		Say:    func(line string) { s.Screen.Say(id, line) },
		Show: func(live state.Live) {
			s.Screen.Show(id, live)
			// The file only feeds displays, which do without it.
			data, err := json.Marshal(live)
			_ = cmp.Or(err, state.WriteFile(s.Home.LiveFile(id), data, false))
		},
	}
}

// complain tells of an error that nobody waits for.
func (s *Server) complain(err error) {
	if err != nil && s.life.Err() == nil {
		s.Screen.Say("", state.Digest(err.Error(), 2000))
	}
}
