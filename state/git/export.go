package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// CommitAt gives the commit that tip's line of history had reached at a time, and "" if it began later.
func (r *Repo) CommitAt(ctx context.Context, tip Hash, when time.Time) (Hash, error) {
	notAfter := fmt.Sprintf("--min-age=%d", when.Unix())
	out, err := r.run(ctx, "rev-list", "-1", "--first-parent", notAfter, string(tip), "--")
	return Hash(strings.TrimSpace(string(out))), err
}

// ExportFiles writes a commit's files into the empty folder dir.
func (r *Repo) ExportFiles(ctx context.Context, commit Hash, dir string) error {
	index := filepath.Join(dir, ".git") // the one name that no tree can hold
	private := call{
		env:    []string{"GIT_INDEX_FILE=" + index},
		config: []string{"core.sparseCheckout=false", "core.splitIndex=false"},
	}
	if _, err := r.exec(ctx, private, "read-tree", "--no-recurse-submodules", string(commit)); err != nil {
		return err
	}
	if _, err := r.exec(ctx, private, "checkout-index", "--all", "--prefix="+dir+"/"); err != nil {
		return err
	}
	return os.Remove(index)
}

// InitScratch makes dir an empty repository, unrelated to this one and with no hooks.
func (r *Repo) InitScratch(ctx context.Context, dir string) error {
	// The git that reads it may be an older one, so the user's default formats do not apply.
	c := call{dir: dir, env: []string{"GIT_DEFAULT_REF_FORMAT=files", "GIT_DEFAULT_HASH=sha1"}}
	_, err := r.exec(ctx, c, "init", "-q", "--template=", "-b", "main")
	return err
}

// ExportHistory makes the empty folder dir a checkout of a commit on a branch, given by its full name. It needs
// nothing outside itself, and has that commit's history and tags, and no other branch, no remote and no telemetry.
func (r *Repo) ExportHistory(ctx context.Context, commit Hash, branch, dir string) error {
	if err := r.InitScratch(ctx, dir); err != nil {
		return err
	}
	c := call{dir: dir, config: []string{"protocol.version=2", "protocol.file.allow=always"}}
	for _, args := range [][]string{
		{"symbolic-ref", "HEAD", branch},
		{"config", "user.name", "autosure"},
		{"config", "user.email", "autosure@localhost"},
		{"fetch", "-q", "--update-head-ok", "--update-shallow", "--no-write-fetch-head", "--no-recurse-submodules",
			r.CommonDir, string(commit) + ":" + branch},
		{"read-tree", "--no-recurse-submodules", "--reset", "-u", "HEAD"},
	} {
		if _, err := r.exec(ctx, c, args...); err != nil {
			return err
		}
	}
	return nil
}
