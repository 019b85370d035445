package harness

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// yieldLimit bounds how long a round waits for an inbox in which nothing gets answered.
const yieldLimit = 10 * time.Second

// Yield returns once the commands that wait in the inbox have been carried out, by this process
// or by the watcher.
func (s *Server) Yield(ctx context.Context) {
	for start := time.Now(); s.box != nil && ctx.Err() == nil && s.box.Pending(); time.Sleep(2 * time.Millisecond) {
		err := s.drain(s.life)
		s.complain(err)
		silent := min(time.Since(start), time.Since(s.box.LastReply()).Abs())
		if err != nil || !s.serving() || silent > yieldLimit {
			return
		}
	}
}

// Listen serves the inbox until ctx ends, whenever no other process is its watcher.
func (s *Server) Listen(ctx context.Context) {
	if s.box == nil {
		s.Screen.Say("", "Command files cannot reach this run: "+s.noBox.Error())
		return
	}
	var rung <-chan struct{}
	if s.watcher != nil {
		rung = s.watcher.Woken
	}
	var last string
	for woken := s.box.Watch(ctx); ; {
		select {
		case <-ctx.Done():
			return
		case <-woken:
		case <-rung:
		}
		// The files stay, and are tried again at the next rescan. Saying so once is enough.
		if err := s.drain(s.life); err == nil {
			last = ""
		} else if err.Error() != last {
			last = err.Error()
			s.complain(err)
		}
	}
}

// drain answers the files that are ready, in order.
func (s *Server) drain(ctx context.Context) error {
	if s.watcher == nil && s.Home.WatcherLock().Held() {
		return nil
	}
	s.draining.Lock()
	defer s.draining.Unlock()
	dir, err := s.Home.Make("watchers")
	if err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, s.Home.Machine+".inbox"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	for again := true; again; {
		exposed := s.exposed()
		files, err := s.box.Ready(ctx)
		if err != nil {
			return err
		}
		again, exposed = false, exposed || s.exposed()
		passed := false
		for _, file := range files {
			answered, err := s.serve(ctx, file, exposed)
			if err != nil {
				return err
			}
			if !answered {
				passed = true
				continue
			}
			// A resume has lifted the pause, so the files that waited come first.
			again = passed && s.serving()
			if again {
				break
			}
		}
	}
	s.forgetExposures()
	return nil
}

// serve answers one file. While the watcher is paused, one that would give an agent work waits.
func (s *Server) serve(ctx context.Context, file inbox.File, exposed bool) (answered bool, err error) {
	release, ok := s.box.Claim(file)
	if !ok {
		return false, nil
	}
	defer release()
	record, found, err := s.recorded(file)
	if err != nil {
		return false, err
	}
	if !found {
		request, refusal := read(file, exposed)
		paused, err := s.paused()
		if err != nil {
			return false, err
		}
		if refusal == nil && paused && !s.urgent(request, file) {
			return false, nil
		}
		if refusal == nil {
			record, refusal = s.Do(ctx, request)
		}
		if ctx.Err() != nil && refusal != nil {
			return false, ctx.Err()
		}
		if refusal != nil {
			record, err = s.refuse(file, refusal)
			if err != nil {
				return false, errors.Join(refusal, err)
			}
		}
	}
	if record.Verb != string(inbox.Status) {
		s.Screen.Say("", state.Brief(file.Name, 60)+": "+record.Reply)
	}
	language := s.languageFor(string(record.Run), wordsIn(file))
	reply := inbox.Reply{
		OK: record.OK, Message: record.Words().In(language), Run: string(record.Run), Language: language,
	}
	if record.Verb == string(inbox.Status) {
		reply.Facts = record.Words()
	}
	err = s.box.Finish(file, reply)
	if err != nil {
		return false, err
	}
	s.Repo.MaintainInBackground()
	return true, nil
}

// urgent reports whether a request gets past the pause. A message does if it was written to a loop that still runs.
func (s *Server) urgent(request Request, file inbox.File) bool {
	if request.Verb == inbox.Message {
		_, run, err := s.Find(request.Run)
		return err == nil && run.Phase == state.Looping && file.Written().After(run.Started)
	}
	return request.Verb == inbox.Resume || request.Verb == inbox.Stop || request.Verb == inbox.Withdraw ||
		request.Verb == inbox.Status && request.Text == ""
}

// wordsIn gives what a person wrote in a file: its goal and its text, or all of it if it cannot be read.
func wordsIn(file inbox.File) string {
	command, err := inbox.Parse(file.Name, file.Data)
	if err != nil {
		return text.Decode(file.Data)
	}
	return command.Text + "\n" + command.Goal
}

// read turns a file into a request. exposed says that an agent without a fence may have written it.
func read(file inbox.File, exposed bool) (request Request, err error) {
	if file.Refusal != nil {
		return request, file.Refusal
	}
	request = Request{ID: state.CommandID(file.ID), File: file.Name}
	request.Command, err = inbox.Parse(file.Name, file.Data)
	if err != nil {
		return request, err
	}
	decides := request.Verb == inbox.Approve || request.Verb == inbox.Reject
	publishes := request.Verb == inbox.PR || request.Verb == inbox.Follow
	if exposed && (decides || publishes || len(request.Options.Values.Trusted()) > 0) {
		err = fault.Usage("an agent that can write to the inbox is at work, so no command file may publish, " +
			"decide a proposal or grant trust now; use the command line, or send it again when that turn has ended")
	}
	return request, err
}

func (s *Server) paused() (bool, error) {
	view, err := s.Journal.View()
	if err != nil {
		return false, err
	}
	watcher, err := view.Watcher(s.Home)
	return watcher.Paused(), err
}

// serving reports whether commands are known to be served: the journal can be read, and the watcher is not paused.
func (s *Server) serving() bool {
	paused, err := s.paused()
	return err == nil && !paused
}
