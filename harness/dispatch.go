package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/remote"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/templates"
)

// Request is a command, and where it came from.
type Request struct {
	inbox.Command
	// ID and File are set for a dropped file.
	ID   state.CommandID
	File string
	// Dir is what relative paths in the options start from. Empty means the top of the checkout.
	Dir string

	// No file can set the rest. Events are given to the run after any that the command itself makes.
	Events []run.Event
	// Share says where a pull request goes, and Unfollowed, if set, is told how following it has ended.
	Share      remote.Options
	Unfollowed func(error)
}

// effect is what a command does to the journal. It may run more than once.
type effect func(*state.Tx) (result, error)

// result is the reply to a command, and the run that it changed, if any.
type result struct {
	reply *fact.Fact
	// aside ends the reply but stays out of its record, which is pushed with the run and must name no other.
	aside *fact.Fact
	run   *state.Run
	// options are the run's new ones. They are stored only once nothing can refuse the command any more.
	options *config.Options
	// started marks a new run, and hosted one that now needs a host.
	started, hosted bool
	// then runs once the command is in the journal.
	then func()
}

// Do carries out a command. Its effect and its record are one commit, so it happens exactly once.
func (s *Server) Do(ctx context.Context, request Request) (state.Command, error) {
	record := state.Command{
		ID: cmp.Or(request.ID, state.CommandID(strings.ToLower(rand.Text()))), When: time.Now().UTC(),
		File: request.File, Verb: string(request.Verb), Text: request.Text, OK: true,
	}
	var err error
	if request.Verb == inbox.Status && request.Text == "" {
		var reply *fact.Fact
		reply, record.Run, err = s.describe(request.Run)
		record.Answer(reply)
		return record, err
	}
	request.ID = record.ID
	apply, err := s.plan(ctx, request)
	if err != nil {
		return record, err
	}
	var done result
	locks := map[state.ID]*state.HeldLock{}
	err = s.Journal.Append(func(tx *state.Tx) (err error) {
		done, err = apply(tx)
		if err != nil {
			return err
		}
		record.Answer(done.reply)
		if done.run != nil {
			record.Run = done.run.ID
			// With the lock taken first, a crash right after the commit leaves the run for a watcher to find.
			if done.hosted && locks[record.Run] == nil {
				locks[record.Run], err = s.Home.RunLock(record.Run).Take("")
				if err != nil {
					return err
				}
			}
		}
		return s.commit(tx, request, record, done)
	})
	for id, held := range locks {
		if held != nil && (err != nil || id != record.Run) {
			held.Release(false)
		}
	}
	if err != nil {
		return record, err
	}
	record.Answer(fact.Join(done.reply, done.aside))
	s.status.changed()
	if done.then != nil {
		done.then()
	}
	if done.hosted {
		s.complain(s.host(record.Run, locks[record.Run]))
	} else if done.run != nil {
		s.Home.RunLock(record.Run).Wake()
	}
	return record, nil
}

// apply gives a run a command's events. If it then has work to do, it needs a host.
func (s *Server) apply(tx *state.Tx, before run.State, events ...run.Event) (result, error) {
	after, actions, err := run.Apply(tx, s.Home, before, time.Now(), events...)
	var replies []*fact.Fact
	for _, action := range actions {
		if reply, ok := action.(run.Reply); ok {
			replies = append(replies, reply.Text)
		}
	}
	return result{reply: fact.Join(replies...), run: &after.Run, hosted: after.Active()}, err
}

func (s *Server) commit(tx *state.Tx, request Request, record state.Command, done result) error {
	if done.options != nil {
		tx.PutOptions(record.Run, *done.options)
		if err := s.Home.SaveLocal(*done.run, state.Local{Checkout: s.Repo.Root, Options: *done.options}); err != nil {
			return err
		}
	}
	tx.PutCommand(record)
	// What comes from a pull request must not change which run a person's next command means.
	if done.hosted && request.Verb != inbox.Stop && request.Verb != inbox.Feedback {
		if err := tx.MakeLatest(record.Run); err != nil {
			return err
		}
	}
	err := tx.Record(state.Event{Kind: state.EventCommand, Subject: "command: " + request.line(), Run: record.Run})
	if err != nil || !done.started {
		return err
	}
	return tx.Record(state.Event{
		Kind: state.EventStart, Subject: string(record.Run) + ": start. " + done.run.Title, Run: record.Run,
	})
}

// line gives the command as a person would type it.
func (r Request) line() string {
	command := r.Command
	command.Goal, command.Text = state.Brief(command.Goal, 200), state.Brief(command.Text, 200)
	if r.File == "" && (r.Round > 0 || r.Onto != "") {
		return strings.TrimPrefix(command.String(), "/")
	}
	if r.File == "" {
		return strings.TrimSpace("autosure " + string(r.Verb) + " " + cmp.Or(command.Goal, r.Run))
	}
	return command.String()
}

// refuse records a dropped file that could not be carried out. Its text stays in the outbox and out
// of the journal, because a misspelt key may hold a private setting.
func (s *Server) refuse(file inbox.File, why error) (state.Command, error) {
	record := state.Command{ID: state.CommandID(file.ID), When: time.Now().UTC(), File: file.Name}
	record.Answer(state.Within(fact.OfError(why), state.Opening, 4096))
	return record, s.Journal.Append(func(tx *state.Tx) error {
		tx.PutCommand(record)
		return tx.Record(state.Event{
			Kind: state.EventCommand, Subject: "refused " + state.Brief(file.Name, 40) + ": " + record.Reply,
		})
	})
}

// recorded gives the record of a file that took effect before its server died.
func (s *Server) recorded(file inbox.File) (record state.Command, found bool, err error) {
	view, err := s.Journal.View()
	if err == nil {
		record, err = view.Command(state.CommandID(file.ID))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return record, false, nil
	}
	return record, err == nil, err
}

// describe answers a status query.
func (s *Server) describe(typed string) (reply *fact.Fact, id state.ID, err error) {
	view, err := s.Journal.View()
	if err != nil {
		return nil, "", err
	}
	watcher, err := view.Watcher(s.Home)
	if err != nil {
		return nil, "", err
	}
	if watcher.Paused() {
		reply = fact.Of("The watcher is paused; send /autosure resume.")
	}
	if recent, err := view.Recent(); err != nil || len(recent) == 0 && typed == "" {
		return fact.Join(reply, fact.Of("There is no run yet.")), "", err
	}
	record, err := view.Find(typed)
	if err != nil {
		return nil, "", err
	}
	status, err := s.Status(view, record)
	return fact.Join(reply, status.Line()), record.ID, err
}

// languageFor gives the language in which to answer: the configured one, or else that of the words that were sent,
// or else that of the run's goal.
func (s *Server) languageFor(typed, sent string) templates.Language {
	cfg, _ := s.Config() // what could be read of it counts, so that its mistake is told in that language too
	language := templates.LanguageOf(cfg.Notify.Language, sent)
	if typed == "" || cfg.Notify.Language != "" || language == templates.Chinese {
		return language
	}
	if view, record, err := s.Find(typed); err == nil {
		language, _ = s.LanguageOf(view, record)
	}
	return language
}
