package agent

import (
	"context"
	"io/fs"

	"github.com/autosure/autosure/harness/agent/transcript"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// tail reads what a CLI adds to a conversation's transcript.
type tail struct {
	source transcript.Source
	at     transcript.Cursor
	// spent is the usage recorded in all that has been read.
	spent state.Usage
}

// attach starts at the present end of a conversation.
func (t *tail) attach(ctx context.Context, format transcript.Format, id string) error {
	if id == "" {
		return fs.ErrNotExist
	}
	found, err := transcript.Find(ctx, format, id)
	t.source, t.at.Offset = found.Source, found.End
	return err
}

func (t *tail) attached() bool { return t.source.Path != "" }

func (t *tail) read(ctx context.Context, visit func(transcript.Entry)) error {
	if !t.attached() {
		return fact.Error("no transcript to read")
	}
	progress, err := t.source.Read(ctx, t.at, func(entry transcript.Entry) error {
		visit(entry)
		return nil
	})
	t.at, t.spent = progress.Next, t.spent.Plus(state.Usage{Tokens: progress.Tokens, Cost: priced(&progress.Cost)})
	return err
}
