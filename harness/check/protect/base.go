package protect

import (
	"path"
	"strings"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// maxLinks bounds a chain of symbolic links, which may be a loop.
const maxLinks = 8

// inventory lists the base once, so that a review need only look at what changed.
type inventory struct {
	repo      *git.Repo
	files     map[string]git.Entry
	roles     map[string]Role // of the protected files
	testsIn   map[string]bool // folders with a test somewhere below them
	concealed map[string]bool // protected only because a hidden check runs them
}

func (inv *inventory) walk(tree git.Hash, dir string) error {
	entries, err := inv.repo.ReadDir(tree, "")
	if err != nil {
		return fact.Error("cannot list the base's files: {1}", err)
	}
	for _, entry := range entries {
		if name := dir + entry.Name; entry.Mode != git.ModeDir {
			inv.files[name] = entry
		} else if err := inv.walk(entry.Hash, name+"/"); err != nil {
			return err
		}
	}
	return nil
}

// classify protects what convention marks as part of the tests.
func (inv *inventory) classify() {
	for file, entry := range inv.files {
		found := conventionalRole(file)
		if found == ordinary && (entry.Mode == git.ModeSymlink || entry.Mode == git.ModeSubmodule) {
			found = folderRole(file)
		}
		if found == ordinary {
			continue
		}
		inv.roles[file] = found
		for dir := path.Dir(file); !inv.testsIn[dir]; dir = path.Dir(dir) {
			inv.testsIn[dir] = true
		}
	}
	for file, entry := range inv.files {
		if found := inv.roles[file]; found != ordinary && entry.Mode == git.ModeSymlink {
			// A fixture that links to the project's own folder must not freeze the project.
			if target, ok := inv.resolve(file, func(string) {}); ok && inv.roles[target] == ordinary {
				inv.roles[target] = found
			}
		}
	}
}

// resolve follows symbolic links, also those among the folders, to a file of the base.
func (inv *inventory) resolve(file string, visit func(link string)) (target string, ok bool) {
	for range maxLinks {
		link := file
		for link != "." && link != "/" && inv.files[link].Mode != git.ModeSymlink {
			link = path.Dir(link)
		}
		if link == "." || link == "/" {
			_, ok = inv.files[file]
			return file, ok
		}
		to, err := inv.repo.ReadBlob(inv.files[link].Hash)
		if err != nil || path.IsAbs(string(to)) {
			break
		}
		visit(link)
		file = path.Join(path.Dir(link), string(to), strings.TrimPrefix(file, link))
	}
	return "", false
}

// read gives the text of a file of the base, or nothing if there is none.
func (inv *inventory) read(file string) string {
	target, ok := inv.resolve(file, func(string) {})
	if !ok {
		return ""
	}
	data, _ := inv.repo.ReadBlob(inv.files[target].Hash)
	return string(data)
}
