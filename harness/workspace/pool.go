package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/workspace/mirror"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// Options says which workspace is wanted.
type Options struct {
	Pool   string // the folder that holds this repository's workspaces
	Owner  string
	Commit git.Hash
	Copy   []string // globs of ignored files to copy from the checkout
	// CopyIfIgnored is files and folders of which the checkout may have parts that git ignores. Those are copied too.
	CopyIfIgnored []string
	// Withhold is paths within the checkout that are not copied, even if Copy matches them.
	Withhold []string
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
	ignored, err := repo.IgnoredAmong(ctx, o.CopyIfIgnored)
	if err != nil {
		return nil, err
	}
	copies = append(copies, ignored...)
	e, err := claim(o.Pool, o.Owner)
	if err != nil {
		return nil, fact.Error("cannot make a workspace in {1}; check that it is writable, or set XDG_STATE_HOME: {2}",
			o.Pool, err)
	}
	w := newWorkspace(repo, e, mirror.Load(repo, e.paths()), o.Owner)
	w.head, w.copies, w.withhold = o.Commit, copies, o.Withhold
	w.Resumed = o.Owner != "" && e.read(ownerName) == o.Owner
	if err := w.takeOver(ctx, tree); err != nil {
		w.Release()
		return nil, describe(w.Dir, err)
	}
	return w, nil
}

// takeOver names the owner last: a workspace that was cut short here may still hold another run's files.
func (w *Workspace) takeOver(ctx context.Context, tree git.Hash) (err error) {
	if !w.Resumed {
		err = w.entry.write(ownerName, "")
	}
	err = errors.Join(err, os.MkdirAll(w.Tmp, 0o700), w.prepare(ctx, tree, !w.Resumed))
	if err != nil && ctx.Err() == nil && !fault.IsUsage(err) {
		err = w.rebuild(ctx, tree)
	}
	if err != nil {
		return err
	}
	return w.entry.write(ownerName, w.owner)
}

// claim holds the owner's last entry, else a free one, else a new one.
func claim(pool, owner string) (*entry, error) {
	if err := os.MkdirAll(pool, 0o700); err != nil {
		return nil, err
	}
	existing, err := entries(pool)
	if err != nil {
		return nil, err
	}
	own := slices.DeleteFunc(slices.Clone(existing), func(e *entry) bool { return e.read(ownerName) != owner })
	// The one unused longest is the least likely to be wanted back by a run that resumes.
	slices.SortStableFunc(existing, func(a, b *entry) int { return a.used().Compare(b.used()) })
	candidates := slices.Concat(own, existing)
	for i, known := 0, len(candidates); ; i++ {
		if i >= known {
			candidates = append(candidates, entryAt(pool, i+1-known))
		}
		held, err := candidates[i].hold((*entry).unmarked)
		if held || err != nil {
			return candidates[i], err
		}
	}
}

func newWorkspace(repo *git.Repo, e *entry, files *mirror.Mirror, owner string) *Workspace {
	w := &Workspace{
		Dir: e.workDir(), Tmp: filepath.Join(e.dir, tmpName),
		repo: repo, entry: e, owner: owner, exposed: true,
	}
	w.use(files)
	return w
}

// Abandoned holds the owner's marked workspaces that no process holds, with their files untouched.
// The caller saves each one's Snapshot, clears its mark and releases it.
func Abandoned(ctx context.Context, repo *git.Repo, pool, owner string) (found []*Workspace, err error) {
	existing, err := entries(pool)
	wanted := func(e *entry) bool { return e.read(ownerName) == owner && !e.unmarked() }
	for _, e := range existing {
		if !wanted(e) || ctx.Err() != nil {
			continue
		}
		held, _ := e.hold(wanted)
		if !held {
			continue
		}
		files := mirror.Load(repo, e.paths())
		w := newWorkspace(repo, e, files, owner)
		tree, note := e.mark()
		if !tree.Valid() || !isFolder(w.Dir) {
			err = errors.Join(err, w.Mark("")) // the files are gone, and with them the work
			w.Release()
			continue
		}
		// If gc took that tree, the saved one serves: they differ only in which ignored files count as tracked.
		_ = files.Assume(tree)
		w.Note = note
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

// List describes the workspaces of these pools.
func List(pools ...string) (infos []Info, err error) {
	existing, err := allEntries(pools)
	for _, e := range existing {
		info := Info{Dir: e.workDir(), Owner: e.read(ownerName), Held: true, Used: e.used()}
		_, info.Note = e.mark()
		_, _ = e.hold(func(*entry) bool {
			info.Held = false
			return false
		})
		infos = append(infos, info)
	}
	return infos, err
}

// PatchDir is where the edits that agents made inside submodules are saved. Nothing there is ever deleted.
func PatchDir(pool string) string { return filepath.Join(pool, "patches") }

// Prune deletes the workspaces that are neither held nor marked, and says how many.
// The ignored files that agents made there are set aside for DeleteIgnored.
func Prune(pools ...string) (freed int, err error) {
	existing, err := allEntries(pools)
	for _, e := range existing {
		held, failure := e.hold((*entry).unmarked)
		if held {
			failure = e.delete()
			e.release()
		}
		if held && failure == nil {
			freed++
		}
		err = errors.Join(err, describe(e.dir, failure))
	}
	return freed, err
}
