package git

import (
	"io"
	"os"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
)

// quarantine is for git commands that make objects. With env, git sees the repository and the staged
// objects below roots, and writes to a temporary folder that no gc prunes. The view made reads all of these.
func (r *Repo) quarantine(roots []Hash, work func(env []string, made *Repo) error) error {
	dir, err := r.lend(r.staging.reachable(roots))
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	env := []string{"GIT_OBJECT_DIRECTORY=" + dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quotePath(r.objectsDir())}
	made := r.view(env)
	defer made.stopHelpers()
	return work(slices.Clip(env), made)
}

// view is the same repository with nothing staged.
func (r *Repo) view(env []string) *Repo {
	return &Repo{
		Root: r.Root, GitDir: r.GitDir, CommonDir: r.CommonDir,
		version: r.version, config: r.config, env: env, cache: cache.NewObjectLRU(cache.MiByte),
	}
}

// adoptBlob stages a blob that git made in quarantine.
func (r *Repo) adoptBlob(made *Repo, h Hash) error {
	return made.stream(plumbing.BlobObject, h, func(content io.Reader, size int64) error {
		_, err := r.WriteBlob(content, size)
		return err
	})
}

// adoptTree stages what a tree that git made in quarantine adds to base.
func (r *Repo) adoptTree(made *Repo, base, tree Hash) (Hash, error) {
	changes, err := made.DiffTrees(base, tree)
	if err != nil {
		return "", err
	}
	for _, change := range changes {
		if change.New != "" && change.NewMode != ModeSubmodule {
			if err := r.adoptBlob(made, change.New); err != nil {
				return "", err
			}
		}
	}
	return r.EditTree(base, Edits(changes))
}
