package web

import (
	"fmt"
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
	// direct marks what this process carries out itself.
	direct bool
}

// receipts are the commands that went through the page, and any others that wait in the inbox.
type receipts struct {
	box     *inbox.Box
	journal *state.Journal

	mu  sync.Mutex
	all []*receipt
	// changes counts what the page should show anew.
	changes int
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

func (rs *receipts) add(r receipt) {
	rs.all = append(rs.all, &r)
	rs.changes++
	oldest := slices.IndexFunc(rs.all, func(r *receipt) bool { return !r.Waiting })
	if len(rs.all) > keptReceipts && oldest >= 0 {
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
		rs.changes++
	}
}

// collect takes in the replies that have come, and gives a version of the list.
func (rs *receipts) collect() string {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, r := range rs.all {
		if !r.Waiting || r.direct {
			continue
		}
		fate, reply := rs.box.FateOf(r.Name)
		if fate == inbox.Queued {
			continue
		}
		r.Waiting, r.OK, r.Run, r.Words = false, reply.OK, reply.Run, rs.wordsOf(reply)
		if fate == inbox.Absent {
			r.Words = fact.Of("It was taken out of the inbox, and not carried out.")
		}
		rs.changes++
	}
	return fmt.Sprint(rs.changes)
}

// wordsOf prefers a reply as the journal has it: in any language, and without the name of a file that the
// person never saw. An answer to a question is not there.
func (rs *receipts) wordsOf(reply inbox.Reply) *fact.Fact {
	view, err := rs.journal.View()
	if err != nil {
		return fact.Text(reply.Message)
	}
	record, err := view.Command(state.CommandID(reply.File))
	if err != nil {
		return fact.Text(reply.Message)
	}
	return record.Words()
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
		if r.Waiting || !r.Told {
			list = append(list, *r)
		}
	}
	slices.SortStableFunc(list, func(a, b receipt) int { return a.When.Compare(b.When) })
	return list
}
