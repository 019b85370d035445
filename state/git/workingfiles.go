package git

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// WorkingFiles is some of the checkout's files, read through an index that holds nothing else.
// So neither the user's index flags nor their sparse patterns hide a file, and no other file is touched.
type WorkingFiles struct {
	// Entries has what each path holds, if that is a file, a link or a submodule.
	Entries map[string]Entry

	shadow *Shadow
	dir    string
}

// ReadFiles reads the paths that changes concern. The caller closes the result.
func (r *Repo) ReadFiles(ctx context.Context, changes []Change) (*WorkingFiles, error) {
	dir, err := r.TempDir()
	if err != nil {
		return nil, err
	}
	shadow := &Shadow{repo: r, path: filepath.Join(dir, "index"), tree: EmptyTree}
	files := &WorkingFiles{Entries: map[string]Entry{}, shadow: shadow, dir: dir}
	if err := files.read(ctx, changes); err != nil {
		files.Close()
		return nil, err
	}
	return files, nil
}

// Unstaged gives the changes from the user's index to the files at some paths, whether git would
// ignore them or not. A file that is not checked out on purpose has none.
func (r *Repo) Unstaged(ctx context.Context, paths []string) ([]Change, error) {
	changes := make([]Change, len(paths))
	for i, name := range paths {
		changes[i].Path = name
	}
	index, err := r.IndexEntries(ctx, changes)
	if err != nil {
		return nil, err
	}
	for i, name := range paths {
		changes[i].Old, changes[i].OldMode = index[name].Hash, index[name].Mode
	}
	files, err := r.ReadFiles(ctx, changes)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	for i, name := range paths {
		changes[i].New, changes[i].NewMode = files.Entries[name].Hash, files.Entries[name].Mode
	}
	return slices.DeleteFunc(changes, func(c Change) bool {
		return c.Old == c.New && c.OldMode == c.NewMode || c.New == "" && index[c.Path].SkipWorktree
	}), nil
}

// Close removes the index.
func (f *WorkingFiles) Close() { os.RemoveAll(f.dir) }

func (f *WorkingFiles) read(ctx context.Context, changes []Change) error {
	repo := f.shadow.repo
	// Git starts from the old entries: it keeps their modes and line ends where the settings say so.
	var old []Edit
	var present []string
	for _, change := range changes {
		info, err := repo.Lstat(change.Path)
		if err != nil || info.IsDir() && change.OldMode != ModeSubmodule {
			continue
		}
		if change.Old != "" {
			old = append(old, Edit{Path: change.Path, Blob: change.Old, Mode: change.OldMode})
		}
		if !info.IsDir() {
			present = append(present, change.Path)
		}
	}
	seed, err := repo.EditTree(EmptyTree, old)
	if err != nil {
		return err
	}
	f.shadow.tree = seed
	tree, err := f.shadow.read(ctx, func(env []string) error {
		if _, err := repo.exec(ctx, withoutSparse(f.shadow.call(env...)), "read-tree", string(seed)); err != nil {
			return err
		}
		return f.shadow.updateIndex(ctx, env, present, "--add")
	})
	if err != nil {
		return err
	}
	found, err := repo.DiffTrees(EmptyTree, tree)
	for _, file := range found {
		f.Entries[file.Path] = Entry{Hash: file.New, Mode: file.NewMode}
	}
	// A file that was committed before its attributes were would be stored differently now, edited or not.
	for _, edit := range old {
		entry := f.Entries[edit.Path]
		if entry.Hash != edit.Blob && repo.rawBlob(edit.Path) == edit.Blob {
			f.Entries[edit.Path] = Entry{Hash: edit.Blob, Mode: entry.Mode}
		}
	}
	return err
}

// Write makes edits to the files that were read. If one of them has changed since, it changes nothing.
func (f *WorkingFiles) Write(ctx context.Context, edits []Edit) error {
	repo, from := f.shadow.repo, f.shadow.tree
	to, err := repo.EditTree(from, edits)
	if err != nil || to == from {
		return err
	}
	c := withoutSparse(f.shadow.call())
	c.sees = []Hash{from, to}
	_, err = repo.exec(ctx, c, "read-tree", "-m", "-u", string(from), string(to))
	return err
}

func withoutSparse(c call) call {
	c.config = append(slices.Clip(c.config), "core.sparseCheckout=false")
	return c
}

// Lstat describes a path of the checkout as git sees it: nothing lies beyond a link.
func (r *Repo) Lstat(name string) (fs.FileInfo, error) {
	if r.FileAbove(name) != "" {
		return nil, fs.ErrNotExist
	}
	return os.Lstat(filepath.Join(r.Root, name))
}

// FileAbove gives the file or link, if any, that stands where a path of the checkout needs a folder.
func (r *Repo) FileAbove(name string) (above string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(r.Root, dir)); err == nil && !info.IsDir() {
			above = dir
		}
	}
	return above
}

// Torn reports whether the checkout's file holds only the start of a change's new content, as it
// does after git was killed, or ran out of room, while writing it.
func (r *Repo) Torn(change Change) bool {
	info, err := r.Lstat(change.Path)
	if err != nil || !info.Mode().IsRegular() || !change.NewMode.Regular() {
		return false
	}
	size, err := r.BlobSize(change.New)
	if err != nil || info.Size() >= size {
		return false
	}
	var start Hash
	err = r.stream(plumbing.BlobObject, change.New, func(content io.Reader, _ int64) error {
		hash, hashErr := HashBlob(io.LimitReader(content, info.Size()), info.Size())
		_, drainErr := io.Copy(io.Discard, content)
		start = hash
		return errors.Join(hashErr, drainErr)
	})
	return err == nil && start == r.rawBlob(change.Path)
}

// rawBlob gives the hash of a plain file's bytes, with no filter, or "" if there is no such file.
func (r *Repo) rawBlob(name string) Hash {
	info, err := r.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(filepath.Join(r.Root, name))
	if err != nil {
		return ""
	}
	defer file.Close()
	hash, err := HashBlob(file, info.Size())
	if err != nil {
		return ""
	}
	return hash
}

// UncommittedIn lists the staged, edited and untracked files in some folders of the checkout.
func (r *Repo) UncommittedIn(ctx context.Context, folders []string) (paths []string, err error) {
	if len(folders) == 0 {
		return nil, nil // git would take them all
	}
	args := append([]string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--"}, folders...)
	out, err := r.exec(ctx, call{env: []string{"GIT_LITERAL_PATHSPECS=1"}}, args...)
	for _, record := range splitZ(out) {
		paths = append(paths, record[len("XY "):])
	}
	return paths, err
}
