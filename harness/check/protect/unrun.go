package protect

import (
	"fmt"
	"path"

	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// cleanExit matches a call that may end its process with success.
var cleanExit = text.LazyRegexp(`(?i)(?:\b|_)exit\(\s*[^1-9\s]|\bSystemExit\b|\bexit 0\b`)

// NewExits lists the sources of the tree to that have a new call which may end their process with success.
func (r *Rules) NewExits(from, to git.Hash) (files []string, err error) {
	changes, err := r.repo.DiffTrees(from, to)
	for _, change := range changes {
		if !codeExtension().MatchString(path.Ext(change.Path)) {
			continue
		}
		after, err := r.exits(change.New, change.NewMode)
		if err != nil {
			return nil, err
		}
		if after == 0 {
			continue
		}
		before, err := r.exits(change.Old, change.OldMode)
		if err != nil {
			return nil, err
		}
		if after > before {
			files = append(files, change.Path)
		}
	}
	return files, err
}

func (r *Rules) exits(blob git.Hash, mode git.Mode) (int, error) {
	source, err := r.content(blob, mode)
	return len(cleanExit().FindAllStringIndex(source, -1)), err
}

// WithBrokenTests gives a tree in which no test file of the base can be read as a program.
func (r *Rules) WithBrokenTests(tree git.Hash) (git.Hash, error) {
	var edits []git.Edit
	for file, role := range r.roles {
		if role != Test {
			continue
		}
		if entry, err := r.repo.Lookup(tree, file); err == nil && entry.Mode.Regular() {
			edits = append(edits, git.Edit{Path: file, Data: []byte(") this is no program (\n"), Mode: entry.Mode})
		}
	}
	return r.repo.EditTree(tree, edits)
}

// packageClause is what a source needs in order not to break the others in its folder.
var packageClause = text.LazyRegexp(`(?m)^package \S+`)

//fact:verbatim code
const blankTests = "import pytest\n@pytest.mark.parametrize('n', range(%d))\ndef test_blank(n): pass\n"

// WithBlankTests gives a tree in which the test files that edits have added are empty, but for a number of pytest's
// tests that do nothing.
func (r *Rules) WithBlankTests(tree git.Hash, edits []Edit, tests int) (git.Hash, error) {
	var emptied []git.Edit
	for _, edit := range edits {
		if edit.Role != Test || !edit.Added() {
			continue
		}
		source, err := r.content(edit.New, edit.NewMode)
		if err != nil {
			return "", err
		}
		blank := packageClause().FindString(source) + "\n"
		if tests > 0 && path.Ext(edit.Path) == ".py" && declaration().MatchString(source) {
			blank, tests = fmt.Sprintf(blankTests, tests), 0
		}
		emptied = append(emptied, git.Edit{Path: edit.Path, Data: []byte(blank), Mode: edit.NewMode})
	}
	return r.repo.EditTree(tree, emptied)
}
