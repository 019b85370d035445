package git

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/index"
)

// IndexPaths gives the names in an index file that anybody may have written. Of a damaged one it gives
// those before the damage. It runs no git, which would act on the file's extensions.
func IndexPaths(file io.Reader) (paths []string) {
	var decoded index.Index
	defer func() {
		_ = recover() // the decoder trusts the prefix lengths of version 4
		for _, entry := range decoded.Entries {
			paths = append(paths, entry.Name)
		}
	}()
	_ = index.NewDecoder(file).Decode(&decoded) // the entries come before any extension that it does not know
	return nil
}

// WritePatch writes all that `git apply` needs to turn tree a into tree b, binary files included.
func (r *Repo) WritePatch(ctx context.Context, out io.Writer, a, b Hash) error {
	_, err := r.exec(ctx, call{stdout: out, sees: []Hash{a, b}},
		"diff-tree", "-r", "--binary", "--no-color", "--no-ext-diff", "--no-textconv", string(a), string(b), "--")
	return err
}

// LastCommitOf gives a commit in the history of start or of a tag that changed a path, or "" if none did.
func (r *Repo) LastCommitOf(ctx context.Context, start Hash, path string) (Hash, error) {
	args := []string{"rev-list", "-1", "--full-history", "--tags"}
	if start != "" {
		args = append(args, string(start))
	}
	out, err := r.run(ctx, append(args, "--", ":(literal)"+path)...)
	return Hash(strings.TrimSpace(string(out))), err
}

// ObjectsDir is the folder that a repository made from Borrower reads.
func (r *Repo) ObjectsDir() string { return r.objectsDir() }

// Checkouts gives the top of this checkout and, for a linked worktree, that of the main one.
func (r *Repo) Checkouts() []string {
	main := filepath.Dir(r.CommonDir)
	if filepath.Base(r.CommonDir) != ".git" || main == r.Root {
		return []string{r.Root}
	}
	return []string{r.Root, main}
}
