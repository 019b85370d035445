package inbox

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

const (
	// MaxSize is the size of the largest command file.
	MaxSize = 1 << 20
	// maxHeld bounds the text that one call of Ready holds in memory.
	maxHeld = 16 << 20
)

var errTooLarge = fact.Error("the file is over 1 MiB; put long material in the project and name it in the command")

// File is a finished file in the inbox.
type File struct {
	Name string
	// ID stays the same across restarts until the file leaves. The same name or text sent again has another.
	ID   string
	Data []byte
	// Refusal, when set, says why the file must not be obeyed. Data is then empty.
	Refusal error

	stat fileStat
}

// Written is when the file was last changed.
func (f File) Written() time.Time { return time.Unix(0, f.stat.modified) }

// Box is the inbox and outbox of one checkout. It is safe for concurrent use, but only one process
// at a time may call Ready and Finish.
type Box struct {
	root string
	repo *git.Repo
	wake chan struct{}

	mu       sync.Mutex
	retry    *time.Timer
	seen     map[string]time.Time // when each file was first listed, by id
	stays    map[string]bool      // ids of answered files that could not be taken out
	finished int
	// clear is the state of the repository in which git last tracked nothing in the inbox.
	clear string
}

// Open makes the folders of the checkout at root. A client that only sends may pass a nil repo.
func Open(root string, repo *git.Repo) (*Box, error) {
	b := &Box{root: root, repo: repo, wake: make(chan struct{}, 1), stays: map[string]bool{}}
	return b, b.makeFolders()
}

func (b *Box) path(parts ...string) string { return filepath.Join(b.root, filepath.Join(parts...)) }

// Ready gives the finished files, oldest first. If it has to leave some for later, Watch wakes its
// caller again.
func (b *Box) Ready(ctx context.Context) ([]File, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	listed, err := b.scan()
	if err != nil {
		return nil, err
	}
	var files []File
	held, soonest := 0, time.Duration(0)
	for _, file := range listed {
		if held > maxHeld {
			b.notify()
			break
		}
		file, wait := b.read(file)
		if wait == 0 {
			files, held = append(files, file), held+len(file.Data)
		} else if soonest == 0 || wait < soonest {
			soonest = wait
		}
	}
	if soonest > 0 {
		b.notifyAfter(soonest)
	}
	return b.refuseTracked(ctx, files)
}

// Pending reports whether a file awaits its reply. One that a program still holds open for writing
// does not count, so a slow writer holds nothing up.
func (b *Box) Pending() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	names, _ := b.names()
	return slices.ContainsFunc(names, func(name string) bool {
		file, err := b.stat(name)
		return err == nil && !b.stays[file.ID] && (file.Refusal != nil || b.writers(name) != someWriter)
	})
}
