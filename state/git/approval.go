package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// BranchToCommitOn gives the full name of the checkout's branch, if a commit could be made on it now.
func (r *Repo) BranchToCommitOn(ctx context.Context) (string, error) {
	for _, name := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"} {
		if _, err := os.Lstat(filepath.Join(r.GitDir, name)); err == nil {
			return "", errors.New("the checkout is in the middle of a merge, rebase or cherry-pick; finish or abort that first")
		}
	}
	lock := filepath.Join(r.GitDir, "index.lock")
	if _, err := os.Lstat(lock); err == nil {
		return "", fmt.Errorf("another git command is at work; wait for it or, if there is none, remove %s", lock)
	}
	branch, err := r.Branch(ctx)
	if err == nil && branch == "" {
		err = errors.New("the checkout is on no branch; switch to the one that should get the commit")
	}
	return branch, err
}

// AdvanceBranch is UpdateRefs for the branch that is checked out. Follow it with CatchUp.
func (r *Repo) AdvanceBranch(reflog string, updates ...RefUpdate) error {
	var once helper
	defer once.stop()
	return r.changeCheckout(func() error { return r.updateRefs(updates, &once, "-m"+reflog, "core.logAllRefUpdates=true") })
}

// InTheWay gives the paths where a person's uncommitted work meets changes to HEAD, or lies in one
// of the folders. It sees ignored and assume-unchanged files too.
func (r *Repo) InTheWay(ctx context.Context, changes []Change, folders []string) ([]string, error) {
	var overlap []string
	specs := slices.Clone(folders)
	for _, change := range changes {
		specs = append(specs, change.Path)
		if now, err := r.workingBlob(ctx, change.Path); err != nil {
			return nil, err
		} else if now != change.Old {
			overlap = append(overlap, change.Path)
		}
	}
	out, err := r.onPaths(ctx, specs, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	for _, record := range splitZ(out) {
		overlap = append(overlap, record[3:])
	}
	slices.Sort(overlap)
	return slices.Compact(overlap), err
}

// CatchUp brings changes that HEAD already has into the index and the files, and leaves all else
// alone. It can be repeated after a crash, and keeps a file that was edited in between.
func (r *Repo) CatchUp(ctx context.Context, changes []Change) error {
	var stale, others []string
	for _, change := range changes {
		now, err := r.workingBlob(ctx, change.Path)
		if err != nil {
			return err
		}
		if now == change.Old || now == "" && change.New != "" || now != noObject && r.Torn(change) {
			stale = append(stale, change.Path)
		} else {
			others = append(others, change.Path)
		}
	}
	err := r.changeCheckout(func() error {
		_, err := r.onPaths(ctx, stale, "restore", "--source=HEAD", "--staged", "--worktree", "--ignore-skip-worktree-bits")
		return err
	})
	if err != nil {
		return err
	}
	return r.changeCheckout(func() error {
		_, err := r.onPaths(ctx, others, "reset", "-q", "HEAD")
		return err
	})
}

// Torn reports whether the checkout's file holds only the start of a change's new content, as it
// does after git was killed, or ran out of room, while writing it.
func (r *Repo) Torn(change Change) bool {
	path := filepath.Join(r.Root, change.Path)
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || !change.NewMode.Regular() {
		return false
	}
	if size, err := r.BlobSize(change.New); err != nil || info.Size() >= size {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	written, err := HashBlob(file, info.Size())
	var start Hash
	return err == nil && r.stream(plumbing.BlobObject, change.New, func(content io.Reader, _ int64) (err error) {
		if start, err = HashBlob(io.LimitReader(content, info.Size()), info.Size()); err == nil {
			_, err = io.Copy(io.Discard, content)
		}
		return err
	}) == nil && start == written
}

// onPaths runs git on exactly these paths. With none it runs nothing, where git would take them all.
func (r *Repo) onPaths(ctx context.Context, paths []string, args ...string) ([]byte, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	return r.exec(ctx, call{env: []string{"GIT_LITERAL_PATHSPECS=1"}}, slices.Concat(args, []string{"--"}, paths)...)
}

// workingBlob gives the blob that a file of the checkout would be stored as, and "" if there is none.
// Anything but a plain file in plain folders gives a value that no blob has.
func (r *Repo) workingBlob(ctx context.Context, name string) (Hash, error) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(r.Root, dir)); err == nil && !info.IsDir() {
			return noObject, nil
		}
	}
	switch info, err := os.Lstat(filepath.Join(r.Root, name)); {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil || !info.Mode().IsRegular():
		return noObject, err
	}
	out, err := r.run(ctx, "hash-object", "--", name)
	return Hash(strings.TrimSpace(string(out))), err
}
