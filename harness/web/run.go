package web

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/templates"
)

const (
	shownNotes    = 6
	shownItems    = 200
	shownMessages = 10
)

// The two views of a run.
const (
	reviewTab   = "review"
	progressTab = "progress"
)

// runView is a run's story, with what only the live page shows.
type runView struct {
	story
	Record listedRun
	Tab    string
	// InPlace says that the run works in the checkout itself.
	InPlace bool
	// Review is set on the review tab, and Listing on the other.
	Review  *reviewView
	Listing roundList

	Now []state.Activity
	// Queue holds the first of the messages and amendments that wait for their turn.
	Queue []queued
	// Answer is the latest round, if it answers a person, asks one, or only has the reviewer's last word.
	Answer     *roundRow
	Notes      []state.Note
	AgentNotes string

	// vetoed is the round whose claim of the goal has a veto that stands, or zero.
	vetoed int
}

// queued is a message or an amendment that has yet to get its round.
type queued struct {
	state.Message
	Text string
	// Begun says that its round is under way.
	Begun        bool
	Withdrawable bool
}

// summaryKey holds all that a summary depends on, so that a turn's progress does not make it again.
type summaryKey struct {
	journal git.Hash
	run     state.ID
	status  state.Status
}

func (s *Server) loadRun(
	ctx context.Context, view state.View, record listedRun, query url.Values, language templates.Language,
) (*runView, error) {
	run := record.Run
	summary, err := s.summaries.get(summaryKey{view.Commit, run.ID, run.Status}, func() (report.Summary, error) {
		stored, err := view.Run(run.ID)
		if err != nil {
			return report.Summary{}, err
		}
		return s.reader.Of(s.project, view, stored)
	})
	if err != nil {
		return nil, err
	}
	options, err := view.Options(run.ID)
	if err != nil {
		return nil, err
	}
	v := &runView{story: storyOf(summary, run, options.Options), Record: record}
	v.Language = language
	v.InPlace = options.Private["in_place"] != "" // it is a trust setting, so the journal only notes that it is set
	if record.Live() {
		v.addLive(s.project.Home.Live(run.ID))
	}
	if err := cmp.Or(v.addRecords(view), v.addConversation(view)); err != nil {
		return nil, err
	}
	v.Tab = query.Get("tab")
	if v.Tab == reviewTab || v.Tab != progressTab && !record.Live() {
		v.Tab = reviewTab
		v.Review, err = s.loadReview(ctx, view, v, query)
		return v, err
	}
	v.Tab = progressTab
	v.Listing, err = v.listRounds(view, query.Get("show"), query.Get("upto"))
	return v, err
}

func (v *runView) addLive(live state.Live) {
	// The record's time is as of the host's last commit, which a command may have followed.
	v.Now, v.Since = live.Slots, cmp.Or(live.Since, time.Now().Add(-v.Record.Elapsed.D()))
	v.Seconds = time.Since(v.Since).Round(time.Second).Seconds()
	if live.Usage.Tokens > v.Usage.Tokens {
		v.Usage = live.Usage
	}
}

// addConversation adds what the person has asked and is waiting for, and the answer to what they asked last.
func (v *runView) addConversation(view state.View) error {
	run := v.Record
	for i, message := range run.Messages[:min(len(run.Messages), shownMessages)] {
		if message.Command == "" {
			continue
		}
		command, err := view.Command(message.Command)
		if err != nil {
			return err
		}
		// No other round starts while a message waits.
		since := func(a state.Activity) bool { return a.Round > 0 && a.Since.After(command.When) }
		begun := i == 0 && slices.ContainsFunc(v.Now, since)
		v.Queue = append(v.Queue, queued{message, command.Text, begun, run.Withdrawable(message)})
	}
	latest, err := view.Rounds(run.ID, run.Last, run.Last)
	for _, round := range latest {
		asks := run.Reason == state.Question || run.Reason == state.AgentBlocked
		closes := round.Review != nil && round.Verdict == state.Unchanged
		if asks || closes || round.Asked != "" || round.Amendment.Set() {
			v.Answer = new(v.rowOf(view, round))
		}
	}
	return err
}

func (v *runView) addRecords(view state.View) (err error) {
	v.Notes, err = view.Notes(v.Record.Run, shownNotes)
	if err != nil {
		return err
	}
	slices.Reverse(v.Notes)
	v.Items, err = view.Items(v.Record.Run)
	if err != nil {
		return err
	}
	// In a long plan, the tasks that are done make room.
	v.Items = slices.DeleteFunc(v.Items, func(item state.Item) bool {
		return item.Status == state.ItemRemoved || item.Status == state.ItemDone && v.Record.Batch.Size() > shownItems
	})
	v.Items = v.Items[:min(len(v.Items), shownItems)]
	v.AgentNotes, err = view.AgentNotes(v.Record.ID)
	if err != nil {
		return err
	}
	veto, err := view.Veto(v.Record.Run)
	v.vetoed = veto.Round
	return err
}

// ActionOf says what was done about a failure, less the error, which is shown by itself.
func (v *runView) ActionOf(note state.Note) string {
	return strings.TrimSuffix(note.Words().In(v.Language), note.Why().In(v.Language))
}

// LastWords is the run's last message, unless that is only the start of the answer, which is shown whole.
func (v *runView) LastWords() string {
	quotes := v.Answer != nil && v.Answer.Summary != "" &&
		strings.Contains(v.Record.Message, state.Opening(v.Answer.Summary, 100))
	if quotes || v.Record.Live() {
		return ""
	}
	return v.Ending()
}

// Probe is when an open circuit lets the next turn through, unless that time has passed.
func (v *runView) Probe() (at time.Time) {
	recovery := v.Record.Recovery
	if v.Record.Live() && recovery.Circuit() == state.CircuitOpen && time.Until(recovery.WaitUntil) > 0 {
		at = recovery.WaitUntil
	}
	return at
}
