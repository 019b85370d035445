package loop

import (
	"sync"
	"time"

	"github.com/autosure/autosure/harness/notify"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/templates"
)

// recorder is a host's copy of its run's record, and the one way in which the host gives it events.
type recorder struct {
	host Host
	id   state.ID
	// settings are set before any other goroutine starts.
	settings run.Settings
	// language is that of notifications.
	language templates.Language

	// writing orders reads and writes of the journal, so that an older copy never replaces a newer.
	writing sync.Mutex
	tip     git.Hash

	mu      sync.Mutex
	record  state.Run
	changed chan struct{}
	// unsaved is what has been spent since the last commit, which was at the time since.
	unsaved run.Spent
	since   time.Time
}

func openRecorder(host Host, id state.ID) (*recorder, error) {
	r := &recorder{host: host, id: id, changed: make(chan struct{}), since: time.Now()}
	return r, r.refresh()
}

// state gives the run as it stands, with what has been spent but not yet committed.
func (r *recorder) state() run.State {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	s, _ := run.Next(run.State{Run: r.record, Settings: r.settings}, r.spent(now), now)
	return s
}

func (r *recorder) spent(now time.Time) run.Spent {
	spent := r.unsaved
	spent.Elapsed = now.Sub(r.since)
	return spent
}

// nextChange gives a channel that closes at the next change. Take it before reading what it guards.
func (r *recorder) nextChange() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.changed
}

// wake tells all who wait for a change to look again.
func (r *recorder) wake() {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.changed)
	r.changed = make(chan struct{})
}

func (r *recorder) spend(usage state.Usage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unsaved.Usage = r.unsaved.Usage.Plus(usage)
}

func (r *recorder) setConversation(conversation state.Conversation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unsaved.Conversation = &conversation
}

// restartClock leaves the time since the last commit out of the run's.
func (r *recorder) restartClock() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.since = time.Now()
}

// refresh reads what commands have changed.
func (r *recorder) refresh() error {
	r.writing.Lock()
	defer r.writing.Unlock()
	view, err := r.host.Journal.View()
	if err != nil || view.Commit == r.tip {
		return err
	}
	record, err := view.Run(r.id)
	if err != nil {
		return err
	}
	r.mu.Lock()
	r.tip, r.record = view.Commit, record
	r.mu.Unlock()
	r.wake()
	return nil
}

// apply gives the run an event. One that asks for no commit does not touch the journal.
func (r *recorder) apply(event run.Event) ([]run.Action, error) {
	_, actions := run.Next(r.state(), event, time.Now())
	if _, commits := run.Find[run.Record](actions); !commits {
		return actions, nil
	}
	return r.commit(func(run.State) (run.Event, error) { return event, nil })
}

// commit gives the newest record an event that is made for it, and then says and sends what follows.
// Like every journal transaction, eventFor may run more than once.
func (r *recorder) commit(eventFor func(run.State) (run.Event, error)) ([]run.Action, error) {
	actions, err := r.write(eventFor)
	if err != nil {
		return nil, err
	}
	r.wake()
	r.host.Changed()
	for _, action := range actions {
		switch action := action.(type) {
		case run.Say:
			r.host.Say(action.Line)
		case run.Notify:
			message := notify.Message{Event: action.Event, Run: string(r.id), Text: action.Text.In(r.language)}
			if action.Key != "" {
				message.Key = string(r.id) + " " + action.Key
			}
			r.host.Notify(message)
		}
	}
	return actions, nil
}

func (r *recorder) write(eventFor func(run.State) (run.Event, error)) ([]run.Action, error) {
	r.writing.Lock()
	defer r.writing.Unlock()
	var (
		before, after run.State
		actions       []run.Action
		spent         run.Spent
		now           time.Time
		tip           git.Hash
	)
	err := r.host.Journal.Append(func(tx *state.Tx) (err error) {
		before, err = r.load(tx.View)
		if err != nil {
			return err
		}
		event, err := eventFor(before)
		if err != nil {
			return err
		}
		now = time.Now()
		r.mu.Lock()
		spent = r.spent(now)
		r.mu.Unlock()
		after, actions, err = run.Apply(tx, r.host.Home, before, now, spent, event)
		tip = tx.Commit
		return err
	})
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tip, r.record = tip, before.Run
	if _, committed := run.Find[run.Record](actions); committed {
		r.record, r.since = after.Run, now
		r.unsaved.Usage = r.unsaved.Usage.Minus(spent.Usage)
		if r.unsaved.Conversation == spent.Conversation {
			r.unsaved.Conversation = nil
		}
	}
	return actions, nil
}

func (r *recorder) load(view state.View) (run.State, error) {
	record, err := view.Run(r.id)
	s := run.State{Run: record, Settings: r.settings}
	if err != nil || !r.host.Watching {
		return s, err
	}
	watcher, err := view.Watcher(r.host.Home)
	s.Watcher = &watcher
	return s, err
}
