package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// abandonedLock is how old a lock is before it is reported. A person's git holds some for as long as a hook runs.
const abandonedLock = 10 * time.Minute

// CheckRef tells a ref that is damaged, which Ref takes for a missing one, by giving an error.
func (r *Repo) CheckRef(ctx context.Context, name string) error {
	_, err := r.run(ctx, "show-ref", "--", name)
	if exitCode(err) == 1 {
		return nil
	}
	return err
}

// CheckIndex gives an error if git cannot read the checkout's index.
func (r *Repo) CheckIndex(ctx context.Context) error {
	_, err := r.run(ctx, "ls-files", "--unmerged")
	return err
}

// WouldIgnore gives those of the checkout's paths that git ignores. They need not exist.
func (r *Repo) WouldIgnore(ctx context.Context, paths ...string) ([]string, error) {
	out, err := r.exec(ctx, call{stdin: joinZ(paths)}, "check-ignore", "-z", "--stdin")
	if exitCode(err) == 1 {
		return nil, nil
	}
	return splitZ(out), err
}

// StaleLocks lists the lock files that killed git processes have left: those on autosure's own
// refs, and those that a person's git may have made.
func (r *Repo) StaleLocks() (own, others []string) {
	olderThan := func(age time.Duration, path string) bool {
		info, err := os.Lstat(path)
		return err == nil && info.Mode().IsRegular() && time.Since(info.ModTime()) > age
	}
	for _, path := range r.ownRefLocks() {
		if olderThan(time.Minute, path) {
			own = append(own, path)
		}
	}
	for _, path := range []string{
		filepath.Join(r.GitDir, "index.lock"),
		filepath.Join(r.CommonDir, "packed-refs.lock"),
		filepath.Join(r.CommonDir, "reftable/tables.list.lock"),
	} {
		if olderThan(abandonedLock, path) {
			others = append(others, path)
		}
	}
	return own, others
}

// ClearOwnLocks removes the stale locks on autosure's own refs, while no autosure is moving one.
func (r *Repo) ClearOwnLocks() error {
	held, err := r.refsLock().acquire()
	if err != nil {
		return err
	}
	defer held.release()
	own, _ := r.StaleLocks()
	for _, path := range own {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}
