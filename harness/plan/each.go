package plan

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// File is a task of --each.
type File struct {
	Path string
	// Skip, when set, says why it must not be worked on.
	Skip string
}

// Each gives those of files that match a glob, in the order of their names. Files and
// globs are relative to the checkout at root; a glob that names a folder stands for all in it.
func Each(root string, files, globs []string) ([]File, error) {
	var names []string
	for _, glob := range globs {
		matched, err := match(root, files, glob)
		if err != nil {
			return nil, err
		}
		names = append(names, matched...)
	}
	slices.Sort(names)
	var found []File
	places := newPlaces(root)
	for _, name := range slices.Compact(names) {
		found = append(found, File{Path: name, Skip: places.offLimits(name)})
	}
	return found, nil
}

func match(root string, files []string, glob string) (matched []string, err error) {
	pattern := path.Clean(strings.TrimPrefix(glob, root+"/"))
	if !doublestar.ValidatePattern(pattern) {
		return nil, fault.Usage("--each {1} is not a valid glob; close its [ or {", fact.Quoted(glob))
	}
	if !filepath.IsLocal(pattern) {
		return nil, fault.Usage("--each {1} points outside the repository; "+
			"write it relative to the repository's top folder", fact.Quoted(glob))
	}
	for _, file := range files {
		if file == pattern || doublestar.MatchUnvalidated(pattern, file) || pattern == "." ||
			strings.HasPrefix(file, pattern+"/") {
			matched = append(matched, file)
		}
	}
	if len(matched) == 0 {
		return nil, fault.Usage("--each {1} matches no file that git sees; "+
			"write it relative to the repository's top folder, with **/ for any depth", fact.Quoted(glob))
	}
	return matched, nil
}
