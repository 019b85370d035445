package protect

import (
	"cmp"
	"path"
	"strings"

	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

var (
	goBenchmark = text.LazyRegexp(`(?ms)^func Benchmark.*?^}`)
	// takesOver finds the hooks by which one test file decides whether the others run.
	takesOver = text.LazyRegexp(`(?m)\bfunc\s+TestMain\s*\(|(?s:\bfunc\s+init\s*\(\s*\).*\b(?:Exit|flag\.Set)\()|^(?:def load_tests\b|pytest_plugins\b)`)
	rustTests = text.LazyRegexp(`(?ms)^#\[cfg\(test\)\]\s*(?:#\[[^\n]*\]\s*)*(?:pub(?:\(\w+\))? )?mod \w+(?:;| \{[^\n]*\}\r?$| \{.*?^\})`)
)

// inspect judges one file's difference from the base. It gives the offence, if there is one,
// or else the edit that takes added test lines out again.
func (r *Rules) inspect(change git.Change) (offence string, edit *git.Edit, err error) {
	found := r.roleOf(change.Path)
	if found != ordinary && found != testFile {
		return "is " + string(found), nil, nil
	}
	name := path.Base(change.Path)
	newTest := change.Old == "" && r.testsIn[path.Dir(change.Path)] && (conventionalRole(change.Path) == testFile || name == "go.mod")
	if !r.checked || found == ordinary && !newTest && !holdsSettings(name) && path.Ext(name) != ".rs" {
		return "", nil, nil
	}
	if found == testFile && (change.OldMode != change.NewMode || change.New == "" || !regular(change.NewMode)) {
		return "is " + string(testFile) + ", and must keep its name and mode", nil, nil
	}
	before, err := r.content(change.Old, change.OldMode)
	if err != nil {
		return "", nil, err
	}
	after, err := r.content(change.New, change.NewMode)
	if err != nil {
		return "", nil, err
	}
	switch {
	case found == testFile:
		return extendedTest(change, before, after)
	case change.NewMode == git.ModeSymlink && (newTest || holdsSettings(name)):
		return "is a symbolic link where the test runner looks for its own files", nil, nil
	case newTest && name == "go.mod":
		return "would hide existing tests in a module of their own", nil, nil
	case newTest && takesOver().MatchString(after):
		return "takes control of how existing tests run", nil, nil
	case holdsSettings(name):
		return r.changedSettings(name, before, after), nil, nil
	}
	return inlineTests(change, before, after)
}

func (r *Rules) roleOf(file string) role {
	top, _, _ := strings.Cut(file, "/")
	switch {
	case strings.EqualFold(top, ".autosure"):
		return ownFile
	case r.protect.match(file):
		return chosenFile
	case !r.checked:
		return ordinary
	case r.steersNPM(file):
		return recipeFile
	}
	return cmp.Or(standingRole(file), r.roles[file])
}

func regular(mode git.Mode) bool { return mode == git.ModeFile || mode == git.ModeExecutable }

func (r *Rules) content(blob git.Hash, mode git.Mode) (string, error) {
	if blob == "" || !regular(mode) {
		return "", nil
	}
	data, err := r.repo.ReadBlob(blob)
	return string(data), err
}

func extendedTest(change git.Change, before, after string) (string, *git.Edit, error) {
	if !onlyAdds(before, after) {
		return "is " + string(testFile) + ": lines may be added to it, but not changed or removed", nil, nil
	}
	for _, body := range goBenchmark().FindAllString(before, -1) {
		if !strings.Contains(after, body) {
			return "holds an existing benchmark, which must stay as it is", nil, nil
		}
	}
	return "", &git.Edit{Path: change.Path, Blob: change.Old, Mode: change.OldMode}, nil
}

// inlineTests treats the test modules of a Rust source file as a test file within it.
func inlineTests(change git.Change, before, after string) (string, *git.Edit, error) {
	was := rustTests().FindAllString(before, -1)
	if path.Ext(change.Path) != ".rs" || len(was) == 0 {
		return "", nil, nil
	}
	next := 0
	restored := rustTests().ReplaceAllStringFunc(after, func(module string) string {
		if next == len(was) || !onlyAdds(was[next], module) {
			return module
		}
		next++
		return was[next-1]
	})
	switch {
	case next < len(was):
		return "holds existing tests: lines may be added to its test module, but not changed or removed", nil, nil
	case restored == after:
		return "", nil, nil
	}
	return "", &git.Edit{Path: change.Path, Data: []byte(restored), Mode: change.NewMode}, nil
}
