package reading

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/model"
)

const (
	folder = "readings"
	// atOnce is how many requests are under way together.
	atOnce = 4
)

// stored is the checked answer about one part.
type stored struct {
	Findings
	// Covers names the records that need no reading again.
	Covers []string `json:"covers"`
}

// Summary says what one run sends to be read, and what came of it.
type Summary struct {
	Model    string `json:"model"`
	Requests int    `json:"requests"`
	Bytes    int    `json:"bytes"`
	// WaitingBytes is history that is left for a later run, because of the cap.
	WaitingBytes int `json:"waiting_bytes"`
	// Dropped counts the model's claims that history did not bear out.
	Dropped int `json:"dropped"`
	// Unreadable counts requests whose reply was of no use. They are sent again by the next run.
	Unreadable int `json:"unreadable"`
}

// Reader reads what is unread in a log.
type Reader struct {
	Summary
	client model.Client
	log    *history.Log
	parts  []part

	mu       sync.Mutex
	readings []stored
}

// Plan works out what to send, up to maxBytes and the newest first. It sends nothing.
func Plan(client model.Client, log *history.Log, since time.Time, maxBytes int) (*Reader, error) {
	readings, err := history.Since[stored](client.Cache, folder, since)
	if err != nil {
		return nil, err
	}
	r := &Reader{Summary: Summary{Model: client.Name()}, client: client, log: log, readings: readings}
	parts, err := partsOf(log, r.Unread())
	for _, p := range parts {
		if r.WaitingBytes > 0 || r.Bytes+p.bytes > maxBytes {
			r.WaitingBytes += p.bytes
			continue
		}
		r.parts, r.Bytes = append(r.parts, p), r.Bytes+p.bytes
	}
	r.Requests = len(r.parts)
	return r, err
}

// Read sends the planned requests, and stores each answer as it comes. Progress is told how many are done.
func (r *Reader) Read(ctx context.Context, progress func(done int)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	done := 0
	for _, p := range r.parts {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			question := model.Question{
				Name:     "read",
				Key:      "rules",
				Sections: []model.Section{{Heading: "History", Lines: p.shown}},
			}
			reply, err := model.AskAfresh[answer](ctx, r.client, question)
			r.mu.Lock()
			defer r.mu.Unlock()
			done++
			progress(done)
			if errors.Is(err, model.ErrUnreadable) {
				r.Unreadable++
				return nil
			} else if err != nil {
				return err
			}
			return r.keep(p, reply)
		})
	}
	return group.Wait()
}

func (r *Reader) keep(p part, reply answer) error {
	findings, dropped := p.check(reply)
	reading := stored{findings, p.covers}
	r.Dropped, r.readings = r.Dropped+dropped, append(r.readings, reading)
	newest := slices.MaxFunc(p.lines, func(a, b line) int { return history.Compare(a.record, b.record) })
	return history.Put(r.client.Cache, history.Dated(folder, newest.record.When, history.Digest(p.covers...)), reading)
}

// Findings gives all that is known of the log, from this run and earlier ones, oldest first.
func (r *Reader) Findings() Findings {
	records := make(map[string]history.Record, len(r.log.Records))
	for _, record := range r.log.Records {
		records[record.ID] = record
	}
	var all Findings
	for _, reading := range r.readings {
		found := reading.attach(records)
		all.Requests, all.Rules = append(all.Requests, found.Requests...), append(all.Rules, found.Rules...)
	}
	slices.SortStableFunc(all.Requests, func(a, b Request) int { return history.Compare(a.Record, b.Record) })
	slices.SortStableFunc(all.Rules, func(a, b Rule) int { return history.Compare(a.Record, b.Record) })
	return all
}

// Unread gives the records of the log that no model has read.
func (r *Reader) Unread() []history.Record {
	read := map[string]bool{}
	for _, reading := range r.readings {
		for _, id := range reading.Covers {
			read[id] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.log.Records), func(record history.Record) bool { return read[record.ID] })
}
