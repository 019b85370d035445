package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// Options says which workspace is wanted.
type Options struct {
	Pool   string // the folder that holds this repository's workspaces
	Owner  string
	Commit git.Hash
	Copy   []string // globs of ignored files to copy from the checkout
}

// Acquire holds a workspace with the commit checked out: the owner's last one, else a free one, else a new one.
func Acquire(ctx context.Context, repo *git.Repo, o Options) (*Workspace, error) {
	repo.Refresh()
	tree, err := repo.TreeOf(o.Commit)
	if err != nil {
		return nil, err
	}
	copies, err := checkout.CopySources(ctx, repo, o.Copy)
	if err != nil {
		return nil, err
	}
	s, err := claim(o.Pool, o.Owner)
	if err != nil {
		return nil, fmt.Errorf("cannot make a workspace in %s; check that it is writable, or set XDG_STATE_HOME: %w", o.Pool, err)
	}
	w := reopen(repo, s, o.Owner)
	w.head, w.copies, w.Resumed = o.Commit, copies, o.Owner != "" && s.read(ownerName) == o.Owner
	// The owner is named last: a workspace that was cut short here may still hold another run's files.
	if !w.Resumed {
		err = s.write(ownerName, "")
	}
	err = errors.Join(err, os.MkdirAll(w.Tmp, 0o700), w.mirror.within(func() error { return w.prepare(ctx, tree, !w.Resumed) }))
	if err != nil && ctx.Err() == nil && !fault.IsUsage(err) {
		err = w.rebuild(ctx, tree)
	}
	if lfs := w.mirror.within(w.mirror.checkLFS); fault.IsUsage(lfs) {
		err = lfs // it also explains a checkout that failed
	}
	if err == nil {
		err = s.write(ownerName, o.Owner)
	}
	if err != nil {
		w.Release()
		return nil, describe("prepare", w.Dir, err)
	}
	return w, nil
}

func claim(pool, owner string) (slot, error) {
	if err := os.MkdirAll(pool, 0o700); err != nil {
		return slot{}, err
	}
	existing, err := slots(pool)
	if err != nil {
		return slot{}, err
	}
	own := slices.DeleteFunc(slices.Clone(existing), func(s slot) bool { return s.read(ownerName) != owner })
	// The one unused longest is the least likely to be wanted back by a run that resumes.
	slices.SortStableFunc(existing, func(a, b slot) int { return a.used().Compare(b.used()) })
	candidates := append(own, existing...) //nolint:gocritic // own is not used again
	for i := 0; ; i++ {
		if i == len(candidates) {
			candidates = append(candidates, slotAt(pool, i+1-len(own)-len(existing)))
		}
		if held, err := candidates[i].hold(slot.unmarked); held || err != nil {
			return candidates[i], err
		}
	}
}

// reopen takes up a held slot without touching its files.
func reopen(repo *git.Repo, s slot, owner string) *Workspace {
	w := &Workspace{Dir: filepath.Join(s.dir, workName), Tmp: filepath.Join(s.dir, tmpName), slot: s, owner: owner, exposed: true}
	w.mirror = newMirror(repo, w.Dir, s.dir)
	w.mirror.load()
	for path := range strings.SplitSeq(s.read(pinsName), "\x00") {
		if path != "" {
			w.mirror.pinned[path] = true
		}
	}
	return w
}

// Abandoned holds the owner's marked workspaces that no process holds, with their files untouched.
// The caller saves each one's Snapshot, clears its mark and releases it.
func Abandoned(ctx context.Context, repo *git.Repo, pool, owner string) (found []*Workspace, err error) {
	existing, err := slots(pool)
	wanted := func(s slot) bool { return s.read(ownerName) == owner && !s.unmarked() }
	for _, s := range existing {
		if !wanted(s) || ctx.Err() != nil {
			continue
		}
		if held, _ := s.hold(wanted); !held {
			continue
		}
		w := reopen(repo, s, owner)
		var tree git.Hash
		if tree, w.Note = s.mark(); !tree.Valid() || w.mirror.within(func() error { return nil }) != nil {
			err = errors.Join(err, w.Mark("")) // the files are gone, and with them the work
			w.Release()
			continue
		}
		// If gc took that tree, the saved one serves: they differ only in which ignored files count as tracked.
		_, _ = w.mirror.track(tree)
		found = append(found, w)
	}
	return found, errors.Join(err, ctx.Err())
}

// Info describes one workspace of a pool.
type Info struct {
	Dir, Owner, Note string
	Held             bool
	Used             time.Time
}

// List describes the workspaces of a pool.
func List(pool string) (infos []Info, err error) {
	existing, err := slots(pool)
	for _, s := range existing {
		info := Info{Dir: filepath.Join(s.dir, workName), Owner: s.read(ownerName), Held: true, Used: s.used()}
		_, info.Note = s.mark()
		_, _ = s.hold(func(slot) bool { info.Held = false; return false })
		infos = append(infos, info)
	}
	return infos, err
}

// Prune deletes the workspaces that are neither held nor marked, and says how many.
func Prune(pool string) (freed int, err error) {
	existing, err := slots(pool)
	for _, s := range existing {
		held, failure := s.hold(slot.unmarked)
		if held {
			if failure = errors.Join(s.write(ownerName, ""), removeIn(pool, filepath.Base(s.dir))); failure == nil {
				freed++
			}
			s.release()
		}
		err = errors.Join(err, describe("delete", s.dir, failure))
	}
	return freed, err
}
