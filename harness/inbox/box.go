package inbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// MaxSize is the size of the largest command file.
	MaxSize = 1 << 20
	// maxHeld bounds the text that one call of Ready holds in memory.
	maxHeld = 16 << 20
	// trackedBatch keeps git's argument list short.
	trackedBatch = 500
)

var (
	errTooLarge = errors.New("the file is over 1 MiB; put long material in the project and name it in the command")
	errTracked  = errors.New("git tracks this file, and a repository must not be able to start anything; " +
		"remove it with git rm, or send a copy under another name")
)

// Tracker says which of some paths, relative to the checkout, git tracks.
type Tracker interface {
	Tracked(ctx context.Context, paths ...string) ([]string, error)
}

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

// Box is the inbox and outbox of one checkout. It is safe for concurrent use, but only one process
// at a time may call Ready and Finish.
type Box struct {
	root string
	repo Tracker
	wake chan struct{}

	mu       sync.Mutex
	retry    *time.Timer
	seen     map[string]time.Time // when each file was first listed, by id
	stays    map[string]bool      // ids of answered files that could not be taken out
	finished int
}

// Open makes the folders of the checkout at root. A client that only sends may pass a nil repo.
func Open(root string, repo Tracker) (*Box, error) {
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

// refuseTracked marks the files that came with the repository, and leaves out those already told so.
func (b *Box) refuseTracked(ctx context.Context, files []File) ([]File, error) {
	tracked := map[string]bool{}
	for batch := range slices.Chunk(files, trackedBatch) {
		paths := make([]string, len(batch))
		for i, file := range batch {
			paths[i] = inboxDir + "/" + file.Name
		}
		found, err := b.repo.Tracked(ctx, paths...)
		if err != nil {
			return nil, fmt.Errorf("cannot tell whether git tracks the files in %s, so they wait: %w", inboxDir, err)
		}
		for _, path := range found {
			name, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(path), inboxDir+"/"), "/")
			tracked[name] = true
		}
	}
	submodule := len(files) > 0 && (b.isRepository(homeDir) || b.isRepository(inboxDir))
	unanswered := files[:0]
	for _, file := range files {
		if submodule || tracked[strings.ToLower(file.Name)] {
			file.Data, file.Refusal = nil, errTracked
			if reply, err := b.readReply(file.Name); err == nil && reply.File == file.ID {
				b.stays[file.ID] = true
				continue
			}
		}
		unanswered = append(unanswered, file)
	}
	return unanswered, nil
}

// isRepository finds a submodule, whose files a clone brings although the checkout does not track them.
func (b *Box) isRepository(dir string) bool {
	_, err := os.Lstat(b.path(dir, ".git"))
	return err == nil
}
