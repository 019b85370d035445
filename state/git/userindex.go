package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state/fact"
)

// fullIndex has git spell out the folders that a sparse index holds as one entry. Without it,
// `update-index --index-info` adds a path beside its folder's entry, and the next commit is corrupt.
const fullIndex = "index.sparse=false"

// UserIndexEntry is what the user's index holds for a path.
type UserIndexEntry struct {
	Entry
	AssumeUnchanged, SkipWorktree bool
}

// IndexEntries gives the entries of the user's index for the paths that changes concern.
func (r *Repo) IndexEntries(ctx context.Context, changes []Change) (map[string]UserIndexEntry, error) {
	wanted := map[string]bool{}
	for _, change := range changes {
		wanted[change.Path] = true
	}
	out, err := r.run(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, err
	}
	entries := map[string]UserIndexEntry{}
	for _, record := range splitZ(out) {
		head, name, _ := strings.Cut(record, "\t")
		if !wanted[name] {
			continue
		}
		fields := strings.Fields(head) // tag, mode, hash, stage
		if len(fields) != 4 || fields[3] != "0" {
			return nil, fact.Error("{1} has a conflict in the index; resolve what `git status` shows",
				fact.Quoted(name))
		}
		mode, err := strconv.ParseUint(fields[1], 8, 32)
		if err != nil {
			return nil, err
		}
		entries[name] = UserIndexEntry{
			Entry:           Entry{Mode: Mode(mode), Hash: Hash(fields[2])},
			AssumeUnchanged: fields[0] == strings.ToLower(fields[0]),
			SkipWorktree:    strings.EqualFold(fields[0], "S"),
		}
	}
	return entries, nil
}

// NotCheckedOut gives those paths of changes that have no file on purpose: the index marks them
// skip-worktree, or they are new and lie outside a sparse checkout.
func (r *Repo) NotCheckedOut(
	ctx context.Context, changes []Change, index map[string]UserIndexEntry,
) (map[string]bool, error) {
	absent := map[string]bool{}
	var added []string
	for _, change := range changes {
		if _, err := r.Lstat(change.Path); err == nil {
			continue
		}
		if entry, known := index[change.Path]; known {
			absent[change.Path] = entry.SkipWorktree
		} else if change.New != "" {
			added = append(added, change.Path)
		}
	}
	outside, err := r.outsideSparse(ctx, added)
	for _, name := range outside {
		absent[name] = true
	}
	return absent, err
}

// outsideSparse asks git which paths its sparse patterns leave out, by checking out empty files
// of those names in a scratch folder. Git has a command for the question only from 2.41 on.
func (r *Repo) outsideSparse(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 || !r.Enabled("core.sparsecheckout", false) {
		return nil, nil
	}
	var empty []Edit
	for _, name := range paths {
		empty = append(empty, Edit{Path: name})
	}
	tree, err := r.EditTree(EmptyTree, empty)
	if err != nil {
		return nil, err
	}
	dir, err := r.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	files := filepath.Join(dir, "files")
	if err := os.Mkdir(files, 0o700); err != nil {
		return nil, err
	}
	c := r.elsewhere(files, filepath.Join(dir, "index"), false)
	c.config = append(c.config, "core.sparseCheckout=true")
	c.sees = []Hash{tree}
	if _, err := r.exec(ctx, c, "read-tree", "--reset", "-u", string(tree)); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		_, err := os.Lstat(filepath.Join(files, name))
		return err == nil
	}), nil
}

// IndexLock is the file that a git holds while it changes the checkout's index.
func (r *Repo) IndexLock() string { return filepath.Join(r.GitDir, "index.lock") }

// ChangeIndex makes changes to the user's index, all or none. Their objects must be in the repository,
// and their files written. Each entry keeps its flags.
func (r *Repo) ChangeIndex(ctx context.Context, changes []Change) error {
	if len(changes) == 0 {
		return nil
	}
	return r.changeCheckout(func() error {
		lock, err := os.OpenFile(r.IndexLock(), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
		if errors.Is(err, fs.ErrExist) {
			return fact.Error("a git command is running in the checkout; let it finish, or delete {1} if it crashed",
				r.IndexLock())
		} else if err != nil {
			return err
		}
		lock.Close()
		defer os.Remove(r.IndexLock())
		// It takes several git commands, so they work on a copy, which then takes the index's place.
		draft := filepath.Join(r.GitDir, "autosure-index")
		defer os.Remove(draft)
		if err := r.copyIndex(draft); err != nil {
			return err
		}
		if err := r.editIndex(ctx, draft, changes); err != nil {
			return err
		}
		return os.Rename(draft, filepath.Join(r.GitDir, "index"))
	})
}

func (r *Repo) editIndex(ctx context.Context, draft string, changes []Change) error {
	before, err := r.IndexEntries(ctx, changes)
	if err != nil {
		return err
	}
	for _, change := range changes {
		if before[change.Path].Hash != change.Old {
			return fact.Error("{1} has just changed in the index", fact.Quoted(change.Path))
		}
	}
	absent, err := r.NotCheckedOut(ctx, changes, before)
	if err != nil {
		return err
	}
	var records, assumed, skipped []string
	for _, edit := range Edits(changes) {
		if edit.Delete {
			records = append(records, fmt.Sprintf("0 %s\t%s", noObject, edit.Path))
			continue
		}
		records = append(records, fmt.Sprintf("%o %s\t%s", edit.Mode, edit.Blob, edit.Path))
		if before[edit.Path].AssumeUnchanged {
			assumed = append(assumed, edit.Path)
		}
		if before[edit.Path].SkipWorktree || absent[edit.Path] {
			skipped = append(skipped, edit.Path)
		}
	}
	env := []string{"GIT_INDEX_FILE=" + draft}
	for _, step := range []struct{ input, args []string }{
		{records, []string{"update-index", "-z", "--index-info"}},
		{assumed, []string{"update-index", "--assume-unchanged", "-z", "--stdin"}},
		{skipped, []string{"update-index", "--skip-worktree", "-z", "--stdin"}},
	} {
		if len(step.input) == 0 {
			continue
		}
		c := call{env: env, config: []string{fullIndex}, stdin: joinZ(step.input)}
		if _, err := r.exec(ctx, c, step.args...); err != nil {
			return err
		}
	}
	// This notes the new files' status, and folds a sparse index up again.
	_, err = r.exec(ctx, call{env: env, config: []string{"core.fsync=index"}},
		"update-index", "-q", "--unmerged", "--refresh", "--force-write-index")
	return err
}

// copyIndex replaces the file at path with a copy of the checkout's index, if there is one.
func (r *Repo) copyIndex(path string) error {
	os.Remove(path)
	os.Remove(path + ".lock")
	source := filepath.Join(r.GitDir, "index")
	info, err := os.Stat(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	data, readErr := os.ReadFile(source)
	if err := errors.Join(err, readErr); err != nil {
		return err
	}
	// Git trusts only entries that are older than the index file, so the copy must not seem newer.
	return errors.Join(os.WriteFile(path, data, 0o600), os.Chtimes(path, info.ModTime(), info.ModTime()))
}
