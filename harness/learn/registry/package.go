package registry

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// The two files of a generated skill.
const (
	Manifest = "SKILL.md"
	Executor = "scripts/run.sh"
)

// Package is a skill's files by slash-separated path.
type Package map[string][]byte

// Paths gives the package's paths in order.
func (p Package) Paths() []string { return slices.Sorted(maps.Keys(p)) }

// Hash identifies the content, and is empty for a package with no files.
// Line ends do not count, because git may convert them in a checkout.
func (p Package) Hash() string {
	if len(p) == 0 {
		return ""
	}
	sum := sha256.New()
	for _, name := range p.Paths() {
		content := bytes.ReplaceAll(p[name], []byte("\r\n"), []byte("\n"))
		fmt.Fprintf(sum, "%s\x00%d\x00%s", name, len(content), content)
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}

// Edits gives the edits that put the package in the folder dir of a tree.
func (p Package) Edits(dir string) []git.Edit {
	var edits []git.Edit
	for _, name := range p.Paths() {
		mode := git.ModeFile
		if bytes.HasPrefix(p[name], []byte("#!")) {
			mode = git.ModeExecutable
		}
		edits = append(edits, git.Edit{Path: path.Join(dir, name), Data: p[name], Mode: mode})
	}
	return edits
}

// ReadPackage reads the folder dir of a tree. A missing folder gives an empty package.
func ReadPackage(repo *git.Repo, tree git.Hash, dir string) (Package, error) {
	files, err := blobs(repo, tree, dir)
	if err != nil {
		return nil, err
	}
	return fromBlobs(repo, files)
}

func fromBlobs(repo *git.Repo, files map[string]string) (Package, error) {
	pkg := Package{}
	for name, blob := range files {
		content, err := repo.ReadBlob(git.Hash(blob))
		if err != nil {
			return nil, fact.Error("cannot read {1}: {2}", name, err)
		}
		pkg[name] = content
	}
	return pkg, nil
}

// blobs lists the files below dir with their blob ids.
func blobs(repo *git.Repo, tree git.Hash, dir string) (map[string]string, error) {
	files := map[string]string{}
	entries, err := repo.ReadDir(tree, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if entry.Mode != git.ModeDir {
			files[entry.Name] = string(entry.Hash)
			continue
		}
		inner, err := blobs(repo, tree, path.Join(dir, entry.Name))
		if err != nil {
			return nil, err
		}
		for name, blob := range inner {
			files[entry.Name+"/"+name] = blob
		}
	}
	return files, nil
}

// readFolder reads a package from disk, as an agent would find it.
func readFolder(dir string) (Package, error) {
	pkg, files := Package{}, os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == "." && errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || entry.IsDir() || entry.Name() == ".DS_Store":
			return err
		case !entry.Type().IsRegular():
			return fact.Error("{1} is not a regular file", name)
		}
		pkg[name], err = fs.ReadFile(files, name)
		return err
	})
	return pkg, err
}
