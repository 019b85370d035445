package inbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// sentPrefix marks the files of Drop, which always arrive whole.
const sentPrefix = "autosure-sent-"

// SentName gives the name of the file that a client sends under an id. ext is "txt" or "toml".
func SentName(id, ext string) string { return sentPrefix + id + "." + strings.TrimPrefix(ext, ".") }

// Drop puts a command in the inbox under a new name, and gives that name.
func (b *Box) Drop(data []byte, ext string) (name string, err error) {
	name = SentName(fmt.Sprintf("%d-%s", time.Now().UnixNano(), strings.ToLower(rand.Text()[:6])), ext)
	return name, b.DropAs(name, data)
}

// DropAs is Drop for a name from SentName.
func (b *Box) DropAs(name string, data []byte) error {
	if len(data) > MaxSize {
		return fault.AsUsage(errTooLarge)
	}
	if err := b.makeFolders(); err != nil {
		return err
	}
	if err := state.WriteFile(b.path(inboxDir, name), data, false); err != nil {
		return fact.Error("cannot write the command to {1}: {2}", inboxDir, err)
	}
	return nil
}

// Fate is what has become of a file that a client may have sent.
type Fate int

// The fates of a file.
const (
	Absent Fate = iota
	Queued
	Answered
)

// FateOf tells whether a file was sent, and gives its reply if it has one.
func (b *Box) FateOf(name string) (Fate, Reply) {
	// A file leaves only after its reply is written, so looking in this order cannot miss both.
	_, absent := b.stat(name)
	if reply, err := b.readReply(name); err == nil {
		return Answered, reply
	}
	if absent != nil {
		return Absent, Reply{}
	}
	return Queued, Reply{}
}

// Unanswered gives the files that clients have sent and that still wait, in no order.
func (b *Box) Unanswered() (files []File) {
	names, _ := b.names() // what cannot be listed is not served either
	for _, name := range names {
		file, err := b.stat(name)
		if err != nil || file.Refusal != nil || !strings.HasPrefix(name, sentPrefix) {
			continue
		}
		file.Data, err = os.ReadFile(b.path(inboxDir, name))
		if fate, _ := b.FateOf(name); err == nil && fate == Queued {
			files = append(files, file)
		}
	}
	return files
}

// Await waits for the reply to a file that Drop named, until ctx ends.
func (b *Box) Await(ctx context.Context, name string) (Reply, error) {
	for start := time.Now(); ; {
		if reply, err := b.readReply(name); err == nil {
			return reply, nil
		}
		select {
		case <-ctx.Done():
			return Reply{}, fact.Error("no reply yet; the command waits as {1}/{2}: {3}",
				inboxDir, name, context.Cause(ctx))
		case <-time.After(min(time.Millisecond+time.Since(start)/16, 100*time.Millisecond)):
		}
	}
}
