package workspace

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/workspace/mirror"
	"github.com/autosure/autosure/state/git"
)

// InPlace treats the checkout as the workspace. It is only read: Restore, Present, Clean and Remove do nothing.
// No snapshot holds what the --copy globs match.
func InPlace(
	ctx context.Context, repo *git.Repo, privateDir string, commit git.Hash, copyGlobs []string,
) (*Workspace, error) {
	tree, err := repo.TreeOf(commit)
	if err != nil {
		return nil, err
	}
	files := &inPlace{}
	w := &Workspace{Dir: repo.Root, Tmp: filepath.Join(privateDir, tmpName), repo: repo, files: files}
	err = os.MkdirAll(w.Tmp, 0o700)
	if err == nil {
		files.reader, err = checkout.NewReader(repo, privateDir, tree, copyGlobs)
	}
	if err == nil {
		_, err = files.newIgnored(ctx, nil)
	}
	if err != nil {
		return nil, describe(w.Dir, err)
	}
	return w, nil
}

// inPlace is the scanner of the user's own folder.
type inPlace struct {
	reader  *checkout.Reader
	ignored map[string]bool
}

// Snapshot counts untracked files that are too large for git among the ignored ones.
func (c *inPlace) Snapshot(ctx context.Context) (Snapshot, error) {
	tree, selection, err := c.reader.Read(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	ignored, err := c.newIgnored(ctx, selection.LeftOut)
	return Snapshot{Tree: tree, Ignored: ignored}, err
}

func (c *inPlace) newIgnored(ctx context.Context, leftOut []string) (added []string, err error) {
	paths, err := c.reader.Ignored(ctx)
	now := map[string]bool{}
	for _, path := range append(paths, leftOut...) {
		path = strings.TrimSuffix(path, "/")
		now[path] = true
		if !c.wasIgnored(path) {
			added = append(added, path)
		}
	}
	c.ignored = now
	return added, err
}

func (c *inPlace) wasIgnored(path string) bool {
	for path != "." && !c.ignored[path] {
		path = filepath.Dir(path)
	}
	return path != "."
}

func (*inPlace) Restore(context.Context, git.Hash, bool) error { return nil }
func (*inPlace) Reset(context.Context, mirror.Start) error     { return nil }
func (*inPlace) Present(git.Hash) error                        { return nil }
func (*inPlace) Reindex() error                                { return nil }
func (*inPlace) Remove([]string) error                         { return nil }
func (*inPlace) Tree() git.Hash                                { return "" }
func (*inPlace) Borrowed() []string                            { return nil }
func (*inPlace) Close()                                        {}
