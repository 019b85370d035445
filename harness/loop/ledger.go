package loop

import (
	"slices"
	"sync"
	"time"

	"github.com/autosure/autosure/harness/notify"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
)

// ledger is a host's copy of its run's record, and the one way in which the host changes it.
type ledger struct {
	host Host
	id   state.ID

	// writing orders reads and writes of the journal, so that an older copy never replaces a newer.
	writing sync.Mutex
	tip     git.Hash

	mu      sync.Mutex
	run     state.Run
	changed chan struct{}
	// What has been spent, and for how long the run has been hosted, since the last commit.
	unbooked state.Usage
	since    time.Time
	// conversation is the first slot's, when it is newer than the record's.
	conversation *state.Conversation
}

func openLedger(host Host, id state.ID) (*ledger, error) {
	l := &ledger{host: host, id: id, changed: make(chan struct{}), since: time.Now()}
	return l, l.refresh()
}

// current gives the record, with what has not been committed yet. Its slices must not be changed.
func (l *ledger) current() state.Run {
	l.mu.Lock()
	defer l.mu.Unlock()
	run := l.run
	l.book(&run, time.Now())
	return run
}

func (l *ledger) book(run *state.Run, now time.Time) {
	run.Usage = run.Usage.Plus(l.unbooked)
	run.Elapsed += config.Duration(now.Sub(l.since).Round(time.Microsecond))
	if l.conversation != nil {
		run.Conversation = *l.conversation
	}
}

// next gives a channel that closes at the next change. Take it before reading what it guards.
func (l *ledger) next() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.changed
}

// set changes the ledger under its lock, and wakes all who wait for a change.
func (l *ledger) set(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	close(l.changed)
	l.changed = make(chan struct{})
}

func (l *ledger) spend(usage state.Usage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unbooked = l.unbooked.Plus(usage)
}

func (l *ledger) noteConversation(conversation state.Conversation) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conversation = &conversation
}

// refresh reads what commands have changed.
func (l *ledger) refresh() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	view, err := l.host.Journal.View()
	if err != nil || view.Commit == l.tip {
		return err
	}
	run, err := view.Run(l.id)
	if err == nil {
		l.tip = view.Commit
		l.set(func() { l.run = run })
	}
	return err
}

// update changes the newest record and commits it, once for each event. With no event nothing is
// written. Like every journal transaction, change may run more than once.
func (l *ledger) update(change func(*state.Tx, *state.Run) ([]state.Event, error)) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	var (
		run, stored  state.Run
		tip          git.Hash
		events       []state.Event
		now          time.Time
		spent        state.Usage
		conversation *state.Conversation
	)
	err := l.host.Journal.Append(func(tx *state.Tx) (err error) {
		if stored, err = tx.Run(l.id); err != nil {
			return err
		}
		run, now = stored, time.Now()
		run.Messages = slices.Clone(run.Messages)
		l.mu.Lock()
		l.book(&run, now)
		spent, conversation = l.unbooked, l.conversation
		l.mu.Unlock()
		if events, err = change(tx, &run); err != nil {
			return err
		}
		run.Updated = now.UTC()
		tx.PutRun(run)
		for _, event := range events {
			event.Run, event.Subject = l.id, string(l.id)+": "+event.Subject
			if err := tx.Record(event); err != nil {
				return err
			}
		}
		tip = tx.Commit
		return nil
	})
	if err != nil {
		return err
	}
	l.tip = tip
	l.set(func() {
		if l.run = stored; len(events) == 0 {
			return
		}
		l.run, l.since, l.unbooked = run, now, minus(l.unbooked, spent)
		if l.conversation == conversation {
			l.conversation = nil
		}
	})
	l.host.Changed()
	return nil
}

// note commits a change that needs nothing but the record.
func (l *ledger) note(kind state.EventKind, subject string, change func(*state.Run)) error {
	return l.update(func(_ *state.Tx, run *state.Run) ([]state.Event, error) {
		change(run)
		return []state.Event{{Kind: kind, Subject: subject}}, nil
	})
}

func (l *ledger) notify(event, key, message string) {
	if key != "" {
		key = string(l.id) + " " + key
	}
	l.host.Notify(notify.Message{Event: event, Run: string(l.id), Text: message, Key: key})
}

func minus(a, b state.Usage) state.Usage {
	b.Tokens = -b.Tokens
	if b.Cost != nil {
		b.Cost = new(-*b.Cost)
	}
	return a.Plus(b)
}
