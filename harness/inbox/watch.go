package inbox

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// rescanEvery catches what no event reports, as on a network folder.
	rescanEvery = 2 * time.Second
	// searchEvery is the pace of looking for an inbox that was just deleted.
	searchEvery = 10 * time.Millisecond
)

// Watch gives a channel that says when to call Ready: at once, and then whenever there may be
// something new, until ctx ends. The channel is never closed. Call it once for a Box.
func (b *Box) Watch(ctx context.Context) <-chan struct{} {
	go b.watch(ctx)
	return b.wake
}

func (b *Box) notify() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

func (b *Box) notifyAfter(wait time.Duration) {
	if b.retry == nil {
		b.retry = time.AfterFunc(wait, b.notify)
	} else {
		b.retry.Reset(wait)
	}
}

func (b *Box) watch(ctx context.Context) {
	// Where the system has no watches left, the channel stays nil and the rescans do the job alone.
	var events <-chan fsnotify.Event
	attach := func() bool { return true }
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		defer watcher.Close()
		events = watcher.Events
		// fsnotify reports some errors while it holds the lock that Add needs, so this loop cannot be their reader.
		go func() {
			for range watcher.Errors {
				b.notify()
			}
		}()
		attach = func() bool { return !os.IsNotExist(watcher.Add(b.path(inboxDir))) }
	}
	attach()
	b.notify()
	rescan := time.NewTicker(rescanEvery)
	defer rescan.Stop()
	var search <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			if event.Name == b.path(inboxDir) && event.Has(fsnotify.Remove|fsnotify.Rename) {
				// Making it again at once would break the mkdir of whoever deleted it.
				search = time.After(searchEvery)
				rescan.Reset(rescanEvery)
			} else if event.Has(fsnotify.Create|fsnotify.Write|fsnotify.Chmod) && !litter(filepath.Base(event.Name)) {
				b.notify()
			}
		case <-search:
			if attach() {
				b.notify()
			} else {
				search = time.After(searchEvery)
			}
		case <-rescan.C:
			search = nil
			// Ready reports what is wrong with the folder.
			broken := realFolder(b.root, inboxDir) != nil && b.makeFolders() != nil
			attach()
			if broken || b.Pending() {
				b.notify()
			}
		}
	}
}
