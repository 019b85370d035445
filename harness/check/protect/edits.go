package protect

import (
	"cmp"
	"path"

	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// takesOver finds the hooks by which one test file decides whether the others run.
var takesOver = text.LazyRegexp(`(?m)\bfunc\s+TestMain\s*\(` +
	`|(?s:\bfunc\s+init\s*\(\s*\).*\b(?:Exit|flag\.Set)\()` +
	`|^(?:def load_tests\b|pytest_plugins\b)`)

// Edit is a change to a check file, or to the part of a file that belongs to the checks.
type Edit struct {
	git.Change
	Role Role
	// undo takes the edit back, and leaves the rest of the file as it is. It is nil where the tests went with
	// their code.
	undo *git.Edit
}

// Added reports whether the edit makes a new file.
func (e Edit) Added() bool { return e.Old == "" }

// RemovesTests reports whether the edit deletes a file that holds tests.
func (e Edit) RemovesTests() bool {
	return e.New == "" && (e.Role == Test || e.Role == Benchmark || e.Role == InlineTests)
}

// HasTests reports whether the base has any test, benchmark or fixture.
func (r *Rules) HasTests() bool { return len(r.testsIn) > 0 }

// Supplies reports whether an edit only gives the checks a file that they lacked, and cannot switch off the others.
func (r *Rules) Supplies(edit Edit) bool {
	return edit.Added() && (!edit.Role.Steers() || edit.Role == Script || !r.hasCheckFiles)
}

// Edits lists the differences between two trees that bear on the checks.
func (r *Rules) Edits(from, to git.Hash) (edits []Edit, err error) {
	if !r.checked {
		return nil, nil
	}
	changes, err := r.repo.DiffTrees(from, to)
	for _, change := range changes {
		if r.free(change.Path) {
			continue
		}
		edit, err := r.editOf(change)
		if err != nil {
			return nil, err
		}
		if edit.Role != ordinary {
			edits = append(edits, edit)
		}
	}
	return edits, err
}

// Graft gives the tree code with the check files of the tree checks. Of the check files that only
// code has, those stay whose role keep accepts.
func (r *Rules) Graft(code, checks git.Hash, keep func(Role) bool) (git.Hash, error) {
	edits, err := r.Edits(checks, code)
	if err != nil {
		return "", err
	}
	// A deletion comes first, since a file may stand where the other tree has a folder.
	var deletions, writes []git.Edit
	for _, edit := range edits {
		switch {
		case edit.undo == nil, edit.Added() && keep(edit.Role):
		case edit.undo.Delete:
			deletions = append(deletions, *edit.undo)
		default:
			writes = append(writes, *edit.undo)
		}
	}
	for _, step := range [][]git.Edit{deletions, writes} {
		if len(step) == 0 {
			continue
		}
		code, err = r.repo.EditTree(code, step)
		if err != nil {
			return "", err
		}
	}
	return code, nil
}

// roleOf gives the role of a whole file, whether or not the base has it.
func (r *Rules) roleOf(file string) Role {
	name := path.Base(file)
	_, inBase := r.files[file]
	switch {
	case r.usesNPM && among(name, ".npmrc .yarnrc .yarnrc.yml"):
		return Recipe
	case inBase:
		return cmp.Or(standingRole(file), r.roles[file])
	case name == "go.mod" && r.testsIn[path.Dir(file)]:
		return Runner // it would hide existing tests in a module of their own
	default:
		return cmp.Or(standingRole(file), r.roles[file], conventionalRole(file))
	}
}

func (r *Rules) editOf(change git.Change) (Edit, error) {
	whole := &git.Edit{Path: change.Path, Blob: change.Old, Mode: change.OldMode, Delete: change.Old == ""}
	edit := Edit{Change: change, Role: r.roleOf(change.Path), undo: whole}
	if edit.Role == Test && edit.Added() {
		source, err := r.content(change.New, change.NewMode)
		if change.NewMode == git.ModeSymlink || takesOver().MatchString(source) {
			edit.Role = Runner
		}
		return edit, err
	}
	role, graft := r.partOf(change)
	if edit.Role != ordinary || graft == nil {
		return edit, nil
	}
	if change.OldMode == git.ModeSymlink || change.NewMode == git.ModeSymlink {
		edit.Role = role // what it leads to cannot be told apart
		return edit, nil
	}
	before, err := r.content(change.Old, change.OldMode)
	if err != nil {
		return edit, err
	}
	after, err := r.content(change.New, change.NewMode)
	if err != nil {
		return edit, err
	}
	restored, differs := graft(after, before)
	switch {
	case !differs:
		return edit, nil
	case role == InlineTests && (edit.Added() || change.New == ""):
		edit.undo = nil
	case change.New != "":
		edit.undo = &git.Edit{Path: change.Path, Data: []byte(restored), Mode: change.NewMode}
	}
	edit.Role = role
	return edit, nil
}

func (r *Rules) content(blob git.Hash, mode git.Mode) (string, error) {
	if blob == "" || !mode.Regular() {
		return "", nil
	}
	data, err := r.repo.ReadBlob(blob)
	return text.Decode(data), err
}
