package agent

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/autosure/autosure/state/fact"
)

// maxFileSet bounds a fileSet's content. Settings and hook scripts take a few kilobytes.
const maxFileSet = 64 << 20

// file is what a program finds at a path. For a link, content and mode are those of its target.
type file struct {
	content string
	mode    fs.FileMode
	link    string
}

// fileSet holds a few small files by their paths within a folder.
type fileSet map[string]file

// readFiles reads the named files, and those in the named folders. What cannot be read is left out, as
// it is for the agent. So are installed packages and compiled code.
func readFiles(dir string, names []string) (fileSet, error) {
	files, size := fileSet{}, int64(0)
	visit := func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == "__pycache__") {
			return fs.SkipDir
		}
		full := filepath.Join(dir, name)
		info, err := os.Stat(full)
		if err != nil || !info.Mode().IsRegular() {
			return nil
		}
		size += info.Size()
		if size > maxFileSet {
			return fact.Error("{1} takes the agent's settings past {2} MiB; move it elsewhere", full, maxFileSet>>20)
		}
		if content, err := os.ReadFile(full); err == nil {
			link, _ := os.Readlink(full) // empty for a plain file
			files[name] = file{string(content), info.Mode().Perm(), link}
		}
		return nil
	}
	for _, name := range names {
		if err := fs.WalkDir(os.DirFS(dir), name, visit); err != nil {
			return files, err
		}
	}
	return files, nil
}

// differing lists the paths at which a program would find something else in the two sets.
func differing(a, b fileSet) []string {
	const executable = 0o100
	var names []string
	for name, one := range a {
		if other, ok := b[name]; !ok || one.content != other.content || (one.mode^other.mode)&executable != 0 {
			names = append(names, name)
		}
	}
	for name := range b {
		if _, ok := a[name]; !ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// write makes the named paths in dir as the set has them, and removes those that it lacks. It runs
// outside the fence, so it follows no link that leads out of dir.
func (s fileSet) write(dir string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		err = errors.Join(err, root.RemoveAll(name))
	}
	for _, name := range names {
		if f, ok := s[name]; ok {
			err = errors.Join(err, f.create(root, name))
		}
	}
	return err
}

func (f file) create(root *os.Root, name string) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if f.link != "" {
		return root.Symlink(f.link, name)
	}
	return root.WriteFile(name, []byte(f.content), f.mode)
}
