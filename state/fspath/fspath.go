// Package fspath answers where a path lies.
package fspath

import (
	"os"
	"path/filepath"
)

// Inside reports whether path is dir or lies below it. It compares the names alone: where links
// matter, pass both through Real first. Nothing is inside an empty dir.
func Inside(path, dir string) bool {
	_, inside := Rel(path, dir)
	return inside
}

// Rel gives the way from dir to a path that is Inside it, which is "." for dir itself.
func Rel(path, dir string) (rel string, inside bool) {
	rel, err := filepath.Rel(dir, path)
	if dir == "" || err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	return rel, true
}

// maxLinks is how many links Linux follows in one path. It ends a circle of links.
const maxLinks = 40

// Real gives the place that a write to path would reach. Unlike filepath.EvalSymlinks, it also
// works where the end of the path, or the target of a link, does not exist yet.
func Real(path string) string {
	if path == "" {
		return ""
	}
	missing := ""
	for links := 0; ; {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, missing)
		}
		parent := filepath.Dir(path)
		target, err := os.Readlink(path)
		switch {
		case links == maxLinks || parent == path:
			return filepath.Join(path, missing)
		case err != nil:
			path, missing = parent, filepath.Join(filepath.Base(path), missing)
		case filepath.IsAbs(target):
			path, links = target, links+1
		default:
			// The parent exists, since a link in it was read. Its own links decide where ".." leads.
			path, links = filepath.Join(Real(parent), target), links+1
		}
	}
}
