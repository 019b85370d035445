package reading

import (
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/state/text"
)

const (
	// partBytes is how much history goes in one request. Small models can still take it.
	partBytes = 24_000
	// A long turn is shown by its first and last steps.
	firstSteps, lastSteps = 14, 16
)

// line is a record as the model sees it. It has no line break, so no text can pose as another speaker's.
type line struct {
	record history.Record
	text   string
	// output is what a failed command printed. It can be read, and never quoted.
	output string
}

func (l line) speaker() string {
	switch l.record.Kind {
	case history.Said:
		return "owner"
	case history.Noted:
		return "note"
	case history.Replied:
		return "agent"
	case history.Wrote, history.Changed:
		return "edited"
	}
	return "ran"
}

// passage is history that is read together: a person's message with the work that followed, or one note.
type passage struct {
	lines []line
	// covers names its records, shown or not.
	covers []string
}

// part is one request's worth of history.
type part struct {
	passage
	shown []string
	bytes int
}

// partsOf packs records of the log for reading, the newest conversation first.
func partsOf(log *history.Log, unread []history.Record) ([]part, error) {
	var parts []part
	for _, records := range conversationsOf(unread) {
		passages, err := passagesOf(log, records)
		if err != nil {
			return nil, err
		}
		var whole part
		for _, p := range passages {
			whole.add(p)
		}
		for i, p := range passages {
			last := len(parts) - 1
			// A conversation is split only if it needs more than one part.
			if last < 0 || parts[last].bytes >= partBytes || i == 0 && parts[last].bytes+whole.bytes > partBytes {
				parts = append(parts, part{})
			}
			parts[len(parts)-1].add(p)
		}
	}
	return parts, nil
}

func conversationsOf(records []history.Record) [][]history.Record {
	var conversations [][]history.Record
	for _, r := range records {
		if r.Unasked {
			continue
		}
		last := len(conversations) - 1
		if last < 0 || conversations[last][0].Conversation != r.Conversation {
			conversations = append(conversations, nil)
		}
		conversations[len(conversations)-1] = append(conversations[len(conversations)-1], r)
	}
	slices.SortStableFunc(conversations, func(a, b []history.Record) int {
		return history.Compare(b[len(b)-1], a[len(a)-1])
	})
	return conversations
}

func passagesOf(log *history.Log, records []history.Record) ([]passage, error) {
	var passages []passage
	for _, r := range records {
		if r.Kind == history.Said || r.Kind == history.Noted {
			passages = append(passages, passage{})
		}
		if len(passages) == 0 {
			continue // work whose request was read before, or is older than the window
		}
		p := &passages[len(passages)-1]
		p.covers = append(p.covers, r.ID)
		l := line{record: r, text: text.Line(r.Text, lengthOf(r.Kind))}
		if !slices.ContainsFunc(p.lines, l.repeats) {
			p.lines = append(p.lines, l)
		}
		if len(p.lines) > 1+firstSteps+lastSteps {
			p.lines = slices.Delete(p.lines, 1+firstSteps, 2+firstSteps)
		}
	}
	for _, p := range passages {
		for i, l := range p.lines {
			if l.record.Exit == 0 {
				continue
			}
			output, err := log.Body(l.record)
			if err != nil {
				return nil, err
			}
			p.lines[i].output = text.Line(output, 160)
		}
	}
	return passages, nil
}

// repeats reports whether an earlier line of the passage says it already, as a note does its own commands.
func (l line) repeats(earlier line) bool {
	if earlier.record.Kind == history.Noted {
		return strings.Contains(earlier.text, l.text)
	}
	return earlier.text == l.text && earlier.record.Exit == l.record.Exit
}

func lengthOf(kind history.Kind) int {
	switch kind {
	case history.Said:
		return 1500
	case history.Noted:
		return 800
	case history.Replied:
		return 300
	}
	return 160
}

func (p *part) add(next passage) {
	p.covers = append(p.covers, next.covers...)
	for _, l := range next.lines {
		var before history.Record
		if len(p.lines) > 0 {
			before = p.lines[len(p.lines)-1].record
		}
		r := l.record
		if r.Occasion() != before.Occasion() {
			p.show("\n## Conversation or notes of " + r.Day())
		}
		if r.Kind == history.Noted && r.Topic != "" && (r.Topic != before.Topic || r.Occasion() != before.Occasion()) {
			l.text = "(under the heading: " + r.Topic + ") " + l.text
		}
		p.lines = append(p.lines, l)
		p.show(fmt.Sprintf("[%d] %s: %s", len(p.lines), l.speaker(), l.text))
		if r.Exit != 0 {
			p.show("    failed, with the output: " + l.output)
		}
	}
}

func (p *part) show(row string) {
	p.shown = append(p.shown, row)
	p.bytes += len(row) + 1
}
