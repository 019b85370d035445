package inbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state/fact"
)

const (
	// trackedBatch keeps git's argument list short.
	trackedBatch = 500
	// longestCheckout is when an empty lock is taken to be left over from a git that died.
	longestCheckout = 2 * time.Minute
)

var errTracked = fact.Error("git tracks this file, and a repository must not be able to start anything; " +
	"remove it with git rm, or send a copy under another name")

// refuseTracked marks the files that came with the repository, and leaves out those already told so.
func (b *Box) refuseTracked(ctx context.Context, files []File) ([]File, error) {
	if len(files) == 0 {
		return nil, nil
	}
	if b.checkingOut() {
		b.notifyAfter(20 * time.Millisecond)
		return nil, nil
	}
	tracked, err := b.tracked(ctx, files)
	if err != nil {
		return nil, fact.Error("cannot tell whether git tracks the files in {1}, so they wait: {2}", inboxDir, err)
	}
	submodule := b.isRepository(homeDir) || b.isRepository(inboxDir)
	unanswered := files[:0]
	for _, file := range files {
		if submodule || tracked[inboxDir+"/"+file.Name] {
			file.Data, file.Refusal = nil, errTracked
			if reply, err := b.readReply(file.Name); err == nil && reply.File == file.ID {
				b.stays[file.ID] = true
				continue
			}
		} else if now, gone := b.stat(file.Name); gone != nil || now.ID != file.ID {
			// A checkout may have taken it away again, and then git no longer knows it either.
			continue
		}
		unanswered = append(unanswered, file)
	}
	return unanswered, nil
}

// checkingOut reports whether git may be writing files that its index does not list yet, as during
// a pull. It holds an empty lock for that long, and fills it just before it becomes the index. A
// full lock that stays is a commit waiting for its message.
func (b *Box) checkingOut() bool {
	lock, err := os.Stat(filepath.Join(b.repo.GitDir, "index.lock"))
	if err != nil {
		return false
	}
	age := time.Since(lock.ModTime()).Abs()
	return age < 2*time.Second || lock.Size() == 0 && age < longestCheckout
}

// tracked gives the paths of those files that git tracks. Asking takes as long as the repository is
// large, so the usual answer, none, is remembered until the index or HEAD changes.
func (b *Box) tracked(ctx context.Context, files []File) (map[string]bool, error) {
	var index unix.Stat_t
	_ = unix.Stat(filepath.Join(b.repo.GitDir, "index"), &index) // A repository may have none yet.
	head, err := b.repo.Ref("HEAD")
	version := fmt.Sprint(head, statOf(&index))
	if err != nil || version == b.clear {
		return nil, err
	}
	if found, err := b.repo.Tracked(ctx, inboxDir); err != nil {
		return nil, err
	} else if len(found) == 0 {
		b.clear = version
		return nil, nil
	}
	tracked := map[string]bool{}
	for batch := range slices.Chunk(files, trackedBatch) {
		var paths []string
		for _, file := range batch {
			paths = append(paths, inboxDir+"/"+file.Name)
		}
		found, err := b.repo.Tracked(ctx, paths...)
		if err != nil {
			return nil, err
		}
		for _, path := range found {
			tracked[path] = true
		}
	}
	return tracked, nil
}

// isRepository finds a submodule, whose files a clone brings although the checkout does not track them.
func (b *Box) isRepository(dir string) bool {
	_, err := os.Lstat(b.path(dir, ".git"))
	return err == nil
}
