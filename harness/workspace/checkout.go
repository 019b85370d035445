package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/state/git"
)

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

// inPlace reads the user's own folder, for a run in place.
type inPlace struct {
	reader  *checkout.Reader
	ignored pathSet
}

// InPlace treats the checkout as the workspace. It is only read: Restore, Present, Clean and Remove do nothing.
// No snapshot holds what the --copy globs match.
func InPlace(ctx context.Context, repo *git.Repo, privateDir string, commit git.Hash, copyGlobs []string) (*Workspace, error) {
	tree, err := repo.TreeOf(commit)
	if err != nil {
		return nil, err
	}
	w := &Workspace{Dir: repo.Root, Tmp: filepath.Join(privateDir, tmpName), inPlace: &inPlace{}}
	if err = os.MkdirAll(w.Tmp, 0o700); err == nil {
		w.inPlace.reader, err = checkout.NewReader(repo, privateDir, tree, copyGlobs)
	}
	if err == nil {
		_, err = w.inPlace.newIgnored(ctx, nil)
	}
	if err != nil {
		return nil, describe("prepare", w.Dir, err)
	}
	return w, nil
}

// snapshot counts untracked files that are too large for git among the ignored ones.
func (c *inPlace) snapshot(ctx context.Context) (Snapshot, error) {
	tree, selection, err := c.reader.Read(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	ignored, err := c.newIgnored(ctx, selection.LeftOut)
	return Snapshot{Tree: tree, Ignored: ignored}, err
}

func (c *inPlace) newIgnored(ctx context.Context, leftOut []string) (added []string, err error) {
	paths, err := c.reader.Ignored(ctx)
	now := pathSet{}
	for _, path := range append(paths, leftOut...) {
		now[path] = true
		if !under(c.ignored, path) {
			added = append(added, strings.TrimSuffix(path, "/"))
		}
	}
	c.ignored = now
	return added, err
}
