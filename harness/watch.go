package harness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/autosure/autosure/harness/learn"
	"github.com/autosure/autosure/harness/loop"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// ErrWatched is wrapped by the error of a second watcher.
var ErrWatched = fact.Error("a watcher already serves this checkout")

// Watch is the checkout's watcher until ctx ends, which leaves its runs for the next one to take up.
// With once set it returns when the inbox is empty and the work is done.
func Watch(ctx context.Context, project *state.Project, screen Screen, once bool) error {
	life, shutDown := context.WithCancelCause(context.WithoutCancel(ctx))
	defer shutDown(nil)
	defer context.AfterFunc(ctx, func() { shutDown(loop.ErrShutdown) })()
	if _, err := project.Journal.View(); err != nil {
		return err
	}
	lock := project.Home.WatcherLock()
	held, err := lock.Take(fmt.Sprintf("process %d, started %s", os.Getpid(), time.Now().Format(time.DateTime)))
	if err != nil {
		return err
	} else if held == nil {
		return fault.Usage("{1}: {2}; send it commands with autosure send, or end it first", ErrWatched, lock.Holder())
	}
	s := Open(life, project, Options{Screen: screen})
	s.watcher = held
	defer s.Close()
	if s.noBox != nil {
		return s.noBox
	}
	s.status.changed()
	s.complain(learn.Recover(life, project))
	s.takeUp()
	if !once {
		screen.Say("", "Watching "+state.Folder+"inbox.")
	}
	listening, stop := context.WithCancel(life)
	var helpers sync.WaitGroup
	helpers.Go(func() { s.Listen(listening) })
	if once {
		s.proposeIfDue()
		err = s.finishWork(life)
	} else {
		s.takeUpFollowing()
		s.keepSchedule(life)
	}
	stop()
	helpers.Wait()
	s.Wait()
	return err
}

// finishWork returns when no run is hosted and no file waits that could be answered.
func (s *Server) finishWork(ctx context.Context) error {
	for {
		if err := s.drain(ctx); err != nil {
			return err
		}
		s.Yield(ctx)
		s.Wait()
		paused, err := s.paused()
		if err != nil {
			return err
		}
		if paused {
			s.Screen.Say("", "The watcher is paused. Go on with: autosure send /autosure resume")
		}
		if ctx.Err() != nil || paused || !s.box.Pending() {
			return ctx.Err()
		}
	}
}

// takeUp hosts the runs whose host on this machine died. A run that only a fetched journal knows has left no pipe.
func (s *Server) takeUp() {
	view, err := s.Journal.View()
	s.complain(err)
	if err != nil {
		return
	}
	for _, id := range s.Home.Unfinished() {
		run, err := view.Run(id)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.complain(err)
			continue
		}
		if !run.Active() {
			if held, _ := s.Home.RunLock(id).Take(""); held != nil {
				held.Release(true)
			}
			// A command may have found the lock taken just now.
			_, run, err = s.Find(string(id))
			if err != nil || !run.Active() {
				continue
			}
		}
		local, known, err := s.Home.Local(run)
		s.complain(err)
		if known && local.Checkout == s.Repo.Root {
			s.complain(s.host(id, nil))
		}
	}
}
