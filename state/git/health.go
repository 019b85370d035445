package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// abandonedLock is how old a lock is before it is reported. A person's git holds some for as long as a hook runs.
const abandonedLock = 10 * time.Minute

// Version gives the version of the git on PATH. The error says why it will not do.
func Version(ctx context.Context) (string, error) {
	out, err := (&Repo{}).exec(ctx, call{dir: "/"}, "version")
	if err != nil {
		return "", err
	}
	version := strings.TrimPrefix(strings.TrimSpace(string(out)), "git version ")
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < 39 {
		return version, fmt.Errorf("git %s is too old", version)
	}
	return version, nil
}

// CheckRef tells a ref that is damaged, which Ref takes for a missing one, by giving an error.
func (r *Repo) CheckRef(ctx context.Context, name string) error {
	if _, err := r.run(ctx, "show-ref", "--", name); exitCode(err) != 1 {
		return err
	}
	return nil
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
	for _, path := range r.ownLocks() {
		if olderThan(time.Minute, path) {
			own = append(own, path)
		}
	}
	for _, path := range []string{
		filepath.Join(r.GitDir, "index.lock"), filepath.Join(r.CommonDir, "packed-refs.lock"), filepath.Join(r.CommonDir, "reftable/tables.list.lock"),
	} {
		if olderThan(abandonedLock, path) {
			others = append(others, path)
		}
	}
	return own, others
}

// ClearOwnLocks removes the stale locks on autosure's own refs, while no autosure is moving one.
func (r *Repo) ClearOwnLocks() error {
	turn, err := r.refsLane().take(0)
	if err != nil {
		return err
	}
	defer turn.end()
	own, _ := r.StaleLocks()
	for _, path := range own {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}
