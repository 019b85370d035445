// Package git reads and writes a repository without touching its checkout.
// It is the only package that imports go-git or runs git.
//
// New objects wait in memory until a ref needs them. UpdateRefs then stores them as a pack, guards
// that pack with a .keep file, moves the refs, and lifts the guard. Loose objects cannot be guarded:
// `git gc --prune=now` deletes them even when a ref began to reach them while it ran.
package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/cache"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// Repo is an open repository. It is safe for concurrent use.
type Repo struct {
	Root      string // the top of the checkout
	GitDir    string // this checkout's own git folder
	CommonDir string // the git folder that linked worktrees share

	version  version
	config   *settings
	env      []string // for every git process
	cache    *cache.ObjectLRU
	staging  staging
	reader   helper     // gives objects' content
	resolver helper     // looks up revisions
	updater  helper     // moves refs
	upkeep   sync.Mutex // held while Maintain runs in the background
}

// Open finds the repository that holds dir. What autosure cannot work in is a usage error.
func Open(dir string) (*Repo, error) {
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() {
		return nil, fault.Usage("{1} is not a folder; name a folder inside a git checkout", dir)
	}
	r := &Repo{config: &settings{loaded: time.Now()}, cache: cache.NewObjectLRU(8 * cache.MiByte)}
	var versionText string
	var versionErr error
	var asking sync.WaitGroup
	asking.Go(func() { r.config.byKey = readConfig(dir) })
	asking.Go(func() { versionText, versionErr = Version(context.Background()) })
	out, err := (&Repo{}).exec(context.Background(), call{dir: dir}, "rev-parse", "--is-bare-repository",
		"--show-object-format", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-toplevel")
	asking.Wait()

	if errors.Is(versionErr, exec.ErrNotFound) {
		versionErr = fact.Error("git is not on PATH")
	}
	if versionErr != nil {
		return nil, fault.Usage("{1}; install git {2} or newer", versionErr, OldestVersion)
	}
	lines := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if err := refusal(dir, lines, err); err != nil {
		return nil, fault.AsUsage(err)
	}
	r.version = parseVersion(versionText)
	r.GitDir, r.CommonDir, r.Root = lines[2], lines[3], lines[4]
	r.resolver.packedRefs = filepath.Join(r.CommonDir, "packed-refs")
	r.updater.packedRefs = r.resolver.packedRefs
	return r, nil
}

// refusal says why autosure cannot work in dir, given the result of Open's `git rev-parse`.
func refusal(dir string, lines []string, err error) error {
	abs, absErr := filepath.Abs(dir)
	if absErr == nil {
		dir = abs
	}
	switch {
	case lines[0] == "true":
		return fact.Error("{1} is a bare repository; clone it and run autosure in the clone", dir)
	case err != nil && strings.Contains(err.Error(), "not a git repository"):
		return fact.Error("{1} is not a git repository; run `git init` there, or name a checkout with -C", dir)
	case err != nil:
		return fact.Error("cannot open a git checkout at {1}; run autosure where `git status` works: {2}", dir, err)
	case len(lines) != 5:
		return fact.Error("cannot read git's description of {1}; use a path without line breaks", dir)
	case lines[1] != "sha1":
		return fact.Error("{1} is a SHA-256 repository, which autosure does not support; "+
			"use a SHA-1 repository (`git init --object-format=sha1`)", dir)
	}
	return nil
}

// Close waits for upkeep, ends the helper processes, and stores the objects that no ref took.
func (r *Repo) Close() error {
	r.upkeep.Lock()
	defer r.upkeep.Unlock()
	r.stopHelpers()
	return r.unload(r.staging.olderThan(0))
}

// stopHelpers ends the long-lived git processes. The next request starts a new one.
func (r *Repo) stopHelpers() {
	r.reader.stop()
	r.resolver.stop()
	r.updater.stop()
}

// TempDir makes a scratch folder that, unlike the system's, no fenced agent can write to.
// If its user is killed, Maintain removes it later.
func (r *Repo) TempDir() (string, error) {
	dir, err := os.MkdirTemp(r.CommonDir, tempPrefix)
	if err == nil {
		return dir, nil
	}
	return os.MkdirTemp("", tempPrefix) // a read-only repository can still be read
}

func (r *Repo) objectsDir() string { return filepath.Join(r.CommonDir, "objects") }
