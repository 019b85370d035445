package web

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// keptReceipts bounds the list. Beyond it, the outbox still keeps a command from being sent twice.
const keptReceipts = 200

// receipt follows one command from its sending to its outcome.
type receipt struct {
	// Name is that of its file in the inbox, also if it needs none.
	Name string
	Verb inbox.Verb
	// Target is the run or proposal that it is for.
	Target, Text string
	Round        int
	When         time.Time

	Waiting bool
	// OK and Words are the outcome, and Run is the one that it changed.
	OK    bool
	Words *fact.Fact
	Run   string
	// Told says that the person has been given the outcome, so that the page need not list it.
	Told bool
}

// InInbox reports whether the command is a file that waits for the watcher, and so can be withdrawn.
func (r receipt) InInbox() bool { return r.Waiting && !direct(r.Verb) }

// settled reports whether the page has nothing more to say of the command.
func (r receipt) settled() bool { return !r.Waiting && r.Told }

// receipts are the commands that went through the page, and any others that wait in the inbox.
type receipts struct {
	box     *inbox.Box
	journal *state.Journal
	store   receiptStore

	mu  sync.Mutex
	all []*receipt
	// changes counts what the page should show anew.
	changes int
}

// openReceipts begins with what earlier processes had yet to tell.
func openReceipts(project *state.Project) *receipts {
	box, _ := inbox.Open(project.Repo.Root, nil) // without an inbox the page can still be read, and a command says why
	rs := &receipts{box: box, journal: project.Journal, store: receiptStore{project.Home}}
	for _, r := range rs.store.load() {
		if r.Waiting && direct(r.Verb) {
			r.Waiting, r.Words = false, fact.Lines(r.Words, fact.Of(
				"The autosure ui that began this did not record how it ended. It is safe to do it again."))
		}
		rs.all = append(rs.all, &r)
	}
	return rs
}

// once calls send and keeps the receipt, unless something was sent, or given up, under that name before.
func (rs *receipts) once(r receipt, send func() error) error {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.find(r.Name) != nil {
		return nil
	}
	// An earlier process may have sent it.
	if fate, _ := rs.box.FateOf(r.Name); fate != inbox.Absent {
		r.Waiting = true
	} else if err := send(); err != nil {
		return err
	}
	rs.add(r)
	return nil
}

func (rs *receipts) changed(r *receipt) {
	rs.changes++
	rs.store.save(*r)
}

func (rs *receipts) add(r receipt) {
	rs.all = append(rs.all, &r)
	rs.changed(&r)
	oldest := slices.IndexFunc(rs.all, func(r *receipt) bool { return !r.Waiting })
	if len(rs.all) > keptReceipts && oldest >= 0 {
		rs.store.remove(rs.all[oldest].Name)
		rs.all = slices.Delete(rs.all, oldest, oldest+1)
	}
}

func (rs *receipts) find(name string) *receipt {
	at := slices.IndexFunc(rs.all, func(r *receipt) bool { return r.Name == name })
	if at < 0 {
		return nil
	}
	return rs.all[at]
}

// change edits a receipt, if there is one of that name.
func (rs *receipts) change(name string, edit func(*receipt)) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if r := rs.find(name); r != nil {
		edit(r)
		rs.changed(r)
	}
}

// withdraw takes a command out of the inbox, unless its turn has come.
func (rs *receipts) withdraw(name string) error {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.find(name)
	if r == nil {
		return fact.Error("It cannot be withdrawn, because its turn has come.")
	}
	why := fact.Of("You withdrew it, and nothing changed.")
	err := rs.box.Withdraw(name, why, func(id string) bool {
		_, err := rs.record(id)
		return !errors.Is(err, fs.ErrNotExist)
	})
	if err == nil {
		r.Waiting, r.Words = false, why
		rs.changed(r)
	}
	return err
}

// collect takes in the replies that have come, and gives a version of the list.
func (rs *receipts) collect() string {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, r := range rs.all {
		if !r.InInbox() {
			continue
		}
		fate, reply := rs.box.FateOf(r.Name)
		if fate == inbox.Queued {
			continue
		}
		r.Waiting, r.OK, r.Run, r.Words = false, reply.OK, reply.Run, rs.wordsOf(reply)
		if fate == inbox.Absent {
			r.Words = fact.Of("It is no longer in the inbox, and there is no reply.")
		}
		rs.changed(r)
	}
	return fmt.Sprint(rs.changes)
}

// wordsOf prefers a reply as the journal has it: in any language, and without the name of a file that the
// person never saw. The answer to a status query is not there, and brings its facts along.
func (rs *receipts) wordsOf(reply inbox.Reply) *fact.Fact {
	record, err := rs.record(reply.File)
	if err != nil {
		return fact.Stored(reply.Facts, reply.Message)
	}
	return record.Words()
}

// record gives what the journal has of the file with an id, or fs.ErrNotExist.
func (rs *receipts) record(id string) (state.Command, error) {
	view, err := rs.journal.View()
	if err != nil {
		return state.Command{}, err
	}
	return view.Command(state.CommandID(id))
}

// get gives a receipt as it stands.
func (rs *receipts) get(name string) (r receipt) {
	rs.collect()
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if found := rs.find(name); found != nil {
		r = *found
	}
	return r
}

// untold gives what waits, and the outcomes that the person has yet to see, oldest first.
func (rs *receipts) untold() (list []receipt) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, file := range rs.box.Unanswered() {
		if rs.find(file.Name) != nil {
			continue
		}
		if command, err := inbox.Parse(file.Name, file.Data); err == nil {
			rs.add(receipt{
				Name: file.Name, Verb: command.Verb, Target: command.Run + command.Proposal, Round: command.Round,
				Text: command.Text + command.Goal, When: file.Written(), Waiting: true,
			})
		}
	}
	for _, r := range rs.all {
		if !r.settled() {
			list = append(list, *r)
		}
	}
	slices.SortStableFunc(list, func(a, b receipt) int { return a.When.Compare(b.When) })
	return list
}
