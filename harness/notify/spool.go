package notify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

const (
	// maxQueued bounds a channel's queue. Older messages remain in the log only.
	maxQueued = 200
	maxLog    = 1 << 20
	// deliveryTimeout leaves room for a command that is slow to start.
	deliveryTimeout = time.Minute
	// logged ends the name of a queued message that is in the log already.
	logged = ".logged"
)

// errRejected marks a message that the service will never accept, so that it does not hold up the rest.
var errRejected = fact.Error("the service rejected this message")

func (o Options) spool(channel string, m Message) error {
	dir := filepath.Join(o.Spool, channel)
	data, err := json.Marshal(m)
	if err = cmp.Or(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	name := fmt.Sprintf("%020d-%d", time.Now().UnixNano(), os.Getpid())
	for n := 0; ; n++ {
		path := filepath.Join(dir, fmt.Sprintf("%s-%04d", name, n))
		if taken, _ := filepath.Glob(path + "*"); len(taken) == 0 {
			temp := filepath.Join(dir, "."+name)
			return cmp.Or(os.WriteFile(temp, data, 0o600), os.Rename(temp, path))
		}
	}
}

// queued lists a channel's messages, oldest first.
func (o Options) queued(channel string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Join(o.Spool, channel))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(o.Spool, channel, entry.Name()))
		}
	}
	return paths
}

// drain delivers a channel's queue in order. After the first failure it only logs the rest.
func (o Options) drain(ctx context.Context, c *channel) (down error) {
	if len(o.queued(c.name)) == 0 {
		return nil
	}
	lock := flock.New(filepath.Join(o.Spool, c.name+".lock"))
	defer lock.Close()
	// Couriers do not pile up behind a channel that hangs.
	patience, cancel := context.WithTimeout(ctx, 2*deliveryTimeout)
	defer cancel()
	if _, err := lock.TryLockContext(patience, 50*time.Millisecond); err != nil {
		return err
	}
	paths := o.queued(c.name)
	for i, path := range paths {
		m, ok := load(path)
		if !ok {
			_ = os.Remove(path)
			continue
		}
		err := cmp.Or(down, ctx.Err())
		if err == nil {
			limited, cancel := context.WithTimeout(ctx, deliveryTimeout)
			err = c.deliver(limited, m)
			cancel()
		}
		if err != nil && !strings.HasSuffix(path, logged) {
			o.log(c.name, m, err)
			if os.Rename(path, path+logged) == nil {
				path += logged
			}
		}
		if !errors.Is(err, errRejected) {
			down = err
		}
		if down == nil || len(paths)-i > maxQueued {
			_ = os.Remove(path)
		}
	}
	return down
}

func load(path string) (m Message, ok bool) {
	data, err := os.ReadFile(path)
	return m, err == nil && json.Unmarshal(data, &m) == nil
}

// logLate logs the messages of this process that a courier is still delivering, because the end of
// a CI job or a service ends couriers too.
func (o Options) logLate(channel string) {
	for _, path := range o.queued(channel) {
		m, ok := load(path)
		if ok && !strings.HasSuffix(path, logged) &&
			strings.Contains(filepath.Base(path), fmt.Sprintf("-%d-", os.Getpid())) {
			o.log(channel, m, fact.Error("it is slow, so delivery goes on in the background"))
		}
	}
}

// repeats reports whether key was seen within DedupeTTL, by any process, and otherwise notes it.
func (o Options) repeats(key string) bool {
	name := fmt.Sprintf("%.8x", sha256.Sum256([]byte(key)))
	for _, path := range o.queued("seen") {
		data, _ := os.ReadFile(path)
		when, _ := time.Parse(time.RFC3339Nano, string(data))
		if time.Since(when).Abs() >= o.DedupeTTL {
			_ = os.Remove(path)
		} else if filepath.Base(path) == name {
			return true
		}
	}
	// If the note cannot be written, the worst outcome is a repeated message.
	_ = os.MkdirAll(filepath.Join(o.Spool, "seen"), 0o700)
	_ = os.WriteFile(filepath.Join(o.Spool, "seen", name), []byte(time.Now().Format(time.RFC3339Nano)), 0o600)
	return false
}

// log is the last resort, so there is nowhere to report its own failure.
func (o Options) log(channel string, m Message, cause error) {
	if inbox.Prepare(o.Root) != nil {
		return
	}
	path := filepath.Join(o.Root, ".autosure", "recovery.log")
	if info, err := os.Lstat(path); err == nil && info.Size() > maxLog {
		_ = os.Rename(path, path+".1")
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return
	}
	defer f.Close()
	why := text.Line(redact.Text(cause.Error()), 300)
	if errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded) {
		why = "it took too long"
	}
	fmt.Fprintf(f, "%s not yet delivered by the %s (%s)\n  %s\n",
		time.Now().Format(time.RFC3339), channel, why, strings.ReplaceAll(m.Text, "\n", "\n  "))
}
