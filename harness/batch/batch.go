// Package batch lists the items of a run that works through a plan or a set of files.
package batch

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/autosure/autosure/state/fault"
)

// Item is one task of a batch.
type Item struct {
	// Name is unique in its batch: a file's path, or the first line of a checkbox.
	Name string
	// Task is a checkbox's whole text, with its heading and what is nested below it. It is empty for a file.
	Task string
	// Skip, when set, says why the item must not be worked on.
	Skip string
}

// Each gives an item for each of files that matches a glob, in the order of their names. Files and
// globs are relative to the checkout at root; a glob that names a folder stands for all in it.
func Each(root string, files, globs []string) ([]Item, error) {
	var names []string
	for _, glob := range globs {
		matched, err := match(root, files, glob)
		if err != nil {
			return nil, err
		}
		names = append(names, matched...)
	}
	slices.Sort(names)
	var items []Item
	places := newPlaces(root)
	for _, name := range slices.Compact(names) {
		items = append(items, Item{Name: name, Skip: places.offLimits(name)})
	}
	return items, nil
}

func match(root string, files []string, glob string) (matched []string, err error) {
	pattern := path.Clean(strings.TrimPrefix(glob, root+"/"))
	if !doublestar.ValidatePattern(pattern) {
		return nil, fault.Usage(fmt.Sprintf("--each %q is not a valid glob; close its [ or {", glob))
	}
	if !filepath.IsLocal(pattern) {
		return nil, fault.Usage(fmt.Sprintf("--each %q points outside the repository; write it relative to the repository's top folder", glob))
	}
	for _, file := range files {
		if file == pattern || doublestar.MatchUnvalidated(pattern, file) || pattern == "." || strings.HasPrefix(file, pattern+"/") {
			matched = append(matched, file)
		}
	}
	if len(matched) == 0 {
		return nil, fault.Usage(fmt.Sprintf("--each %q matches no file that git sees; write it relative to the repository's top folder, with **/ for any depth", glob))
	}
	return matched, nil
}
