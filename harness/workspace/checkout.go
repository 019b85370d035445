package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/state/git"
)

const baseMessage = `Save the uncommitted changes that the run starts from

These are the checkout's own edits, not an agent's work.

Autosure-Base: uncommitted
`

// Start is where a run begins.
type Start struct {
	Commit      git.Hash
	Uncommitted []string // the paths that made a base commit necessary
}

// Base gives the commit that from names. With from empty it gives the checkout as it stands:
// HEAD, or a marked commit on top of it with the uncommitted changes. No ref reaches that commit yet.
func Base(ctx context.Context, repo *git.Repo, from, scratchDir string) (start Start, err error) {
	if from != "" {
		start.Commit, err = repo.Resolve(from)
		return start, err
	}
	head, committed, err := headAndTree(repo)
	if err != nil {
		return start, err
	}
	shadow, done, err := scratchShadow(repo, scratchDir, committed)
	if err != nil {
		return start, err
	}
	defer done()
	tree, err := shadow.Files(ctx)
	if err != nil || tree == committed && head != "" {
		return Start{Commit: head}, err
	}
	changes, err := repo.DiffTrees(committed, tree)
	if err != nil {
		return start, err
	}
	for _, change := range changes {
		start.Uncommitted = append(start.Uncommitted, change.Path)
	}
	message := baseMessage
	if len(changes) == 0 {
		message = "Start an empty repository" // apply makes this one the root of the user's history
	}
	start.Commit, err = repo.WriteCommit(git.Commit{Tree: tree, Parents: parents(head), Message: message, Sign: true})
	return start, err
}

func headAndTree(repo *git.Repo) (head, tree git.Hash, err error) {
	if head, err = repo.Ref("HEAD"); err == nil {
		tree, err = repo.TreeOf(head)
	}
	return head, tree, err
}

// parents leaves out an unborn HEAD.
func parents(head git.Hash) []git.Hash {
	if head == "" {
		return nil
	}
	return []git.Hash{head}
}

func scratchShadow(repo *git.Repo, scratchDir string, base git.Hash) (shadow *git.Shadow, done func(), err error) {
	var dir string
	if scratchDir == "" {
		dir, err = repo.TempDir()
	} else if err = os.MkdirAll(scratchDir, 0o700); err == nil {
		dir, err = os.MkdirTemp(scratchDir, "index-")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot make a scratch folder; check XDG_STATE_HOME and TMPDIR: %w", err)
	}
	if shadow, err = repo.Shadow(filepath.Join(dir, "index"), base); err != nil {
		os.RemoveAll(dir)
	}
	return shadow, func() { os.RemoveAll(dir) }, err
}

// checkout reads the user's own folder, for a run in place.
type checkout struct {
	shadow  *git.Shadow
	ignored pathSet
}

// InPlace treats the checkout as the workspace. It is only read: Restore, Present, Clean and Remove do nothing.
func InPlace(ctx context.Context, repo *git.Repo, privateDir string, commit git.Hash) (*Workspace, error) {
	tree, err := repo.TreeOf(commit)
	if err != nil {
		return nil, err
	}
	w := &Workspace{Dir: repo.Root, Tmp: filepath.Join(privateDir, tmpName), inPlace: &checkout{}}
	if err = os.MkdirAll(w.Tmp, 0o700); err == nil {
		w.inPlace.shadow, err = repo.Shadow(filepath.Join(privateDir, "index"), tree)
	}
	if err == nil {
		_, err = w.inPlace.newIgnored(ctx)
	}
	if err != nil {
		return nil, describe("prepare", w.Dir, err)
	}
	return w, nil
}

func (c *checkout) snapshot(ctx context.Context) (snapshot Snapshot, err error) {
	c.shadow.PinFilters()
	if snapshot.Tree, err = c.shadow.Files(ctx); err == nil {
		snapshot.Ignored, err = c.newIgnored(ctx)
	}
	return snapshot, err
}

func (c *checkout) newIgnored(ctx context.Context) (added []string, err error) {
	paths, err := c.shadow.Ignored(ctx)
	now := pathSet{}
	for _, path := range paths {
		if now[path] = true; !under(c.ignored, path) {
			added = append(added, strings.TrimSuffix(path, "/"))
		}
	}
	c.ignored = now
	return added, err
}
