package inbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
)

// sentPrefix marks the files of Drop, which always arrive whole.
const sentPrefix = "autosure-sent-"

// Drop puts a command in the inbox under a new name, and gives that name. ext is "txt" or "toml".
func (b *Box) Drop(data []byte, ext string) (name string, err error) {
	if len(data) > MaxSize {
		return "", fault.AsUsage(errTooLarge)
	}
	if err := b.makeFolders(); err != nil {
		return "", err
	}
	name = fmt.Sprintf("%s%d-%s.%s",
		sentPrefix, time.Now().UnixNano(), strings.ToLower(rand.Text()[:6]), strings.TrimPrefix(ext, "."))
	if err := state.WriteFile(b.path(inboxDir, name), data, false); err != nil {
		return "", fmt.Errorf("cannot write the command to %s: %w", inboxDir, err)
	}
	return name, nil
}

// Await waits for the reply to a file that Drop named, until ctx ends.
func (b *Box) Await(ctx context.Context, name string) (Reply, error) {
	for start := time.Now(); ; {
		if reply, err := b.readReply(name); err == nil {
			return reply, nil
		}
		select {
		case <-ctx.Done():
			return Reply{}, fmt.Errorf("no reply yet; the command waits as %s/%s: %w",
				inboxDir, name, context.Cause(ctx))
		case <-time.After(min(time.Millisecond+time.Since(start)/16, 100*time.Millisecond)):
		}
	}
}
