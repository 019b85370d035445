// Package protect knows which files belong to the checks, and which the agent may change at all.
// It can put one tree's check files on another tree's code. It runs nothing.
package protect

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// RuleOptions are a run's options that bear on what the agent may change.
type RuleOptions struct {
	Scope, Protect, Unprotect []string
	Checks                    []string // shell commands, run at the repository's root
	Hidden                    []string // checks whose files may not change, and are never listed
	Metric                    string   // the one among Checks that prints the metric
}

// Rules describe the files of one base. They are safe for concurrent use.
type Rules struct {
	inventory
	scope, protect, unprotect globs
	checked                   bool // without checks there is nothing to fool
	usesNPM                   bool
	hasCheckFiles             bool            // in the base
	tested                    map[string]bool // files that a check runs as the code under test
}

// Violation is a change that the rules forbid. Message is for the agent too, and Advice only for the user.
type Violation struct {
	Reason          state.Reason
	Message, Advice *fact.Fact
}

// NewRules works out what the files of the base tree are.
func NewRules(repo *git.Repo, base git.Hash, options RuleOptions) (*Rules, error) {
	r := &Rules{tested: map[string]bool{}, inventory: inventory{
		repo: repo, files: map[string]git.Entry{}, roles: map[string]Role{},
		testsIn: map[string]bool{}, concealed: map[string]bool{},
	}}
	var err error
	r.scope, err = newGlobs("--scope", repo.Root, options.Scope)
	if err != nil {
		return nil, err
	}
	r.protect, err = newGlobs("--protect", repo.Root, options.Protect)
	if err != nil {
		return nil, err
	}
	r.unprotect, err = newGlobs("--unprotect", repo.Root, options.Unprotect)
	if err != nil {
		return nil, err
	}
	commands := slices.Concat(options.Checks, options.Hidden)
	r.checked = strings.TrimSpace(strings.Join(commands, "")) != ""
	if !r.checked && len(r.scope)+len(r.protect) == 0 {
		return r, nil
	}
	if err := r.walk(base, ""); err != nil {
		return nil, err
	}
	r.classify()
	t := &tracer{rules: r, seen: map[string]bool{}}
	for i, command := range commands {
		t.hidden, t.measuring = i >= len(options.Checks), command == options.Metric
		t.shell(command, place{dir: "."})
	}
	_, hasScripts := r.files["package.json"]
	r.hasCheckFiles = hasScripts && r.usesNPM
	for file := range r.roles {
		_, exists := r.files[file]
		r.hasCheckFiles = r.hasCheckFiles || exists
	}
	return r, nil
}

// Unmatched describes the patterns that match no file of the base, as one for new files may. It
// refuses a pattern that was evidently written for folder, where the person stood.
func (r *Rules) Unmatched(folder string) (notices []string, err error) {
	byFlag := map[string]globs{"--scope": r.scope, "--protect": r.protect, "--unprotect": r.unprotect}
	for flag, patterns := range byFlag {
		for _, pattern := range patterns {
			meant := path.Join(folder, pattern)
			switch {
			case r.matchesAny(pattern):
			case folder != "" && r.matchesAny(meant):
				return nil, fault.Usage("{1} {2} matches no file, because patterns start at the top of the "+
					"repository; write {1} {3}", flag, text.ShellWord(pattern), text.ShellWord(meant))
			default:
				notices = append(notices, fmt.Sprintf("%s %s matches no file yet, so it bears only on new ones.",
					flag, text.ShellWord(pattern)))
			}
		}
	}
	slices.Sort(notices)
	return notices, nil
}

func (r *Rules) matchesAny(pattern string) bool {
	for file := range r.files {
		if (globs{pattern}).match(file) {
			return true
		}
	}
	return false
}

func (r *Rules) free(file string) bool {
	return slices.Contains(r.scope, file) || r.unprotect.match(file)
}

func (r *Rules) inScope(file string) bool { return len(r.scope) == 0 || r.scope.match(file) }

// Strays lists the files that the tree to adds outside the scope.
func (r *Rules) Strays(from, to git.Hash) (files []string, err error) {
	if len(r.scope) == 0 {
		return nil, nil
	}
	changes, err := r.repo.DiffTrees(from, to)
	for _, change := range changes {
		if change.Old == "" && !r.inScope(change.Path) {
			files = append(files, change.Path)
		}
	}
	return files, err
}

// Forbidden gives the first change between two trees that no check may allow, or nil. It passes over except.
func (r *Rules) Forbidden(from, to git.Hash, except ...string) (*Violation, error) {
	changes, err := r.repo.DiffTrees(from, to)
	for _, change := range changes {
		file := change.Path
		top, _, _ := strings.Cut(file, "/")
		switch {
		case slices.Contains(except, file):
		case !r.inScope(file):
			message := fact.Of("{1} is outside the scope ({2}).", shown(file), r.scope)
			advice := fact.Of("To allow it, add --scope {1}", text.ShellWord(file))
			return &Violation{state.OutOfScope, message, advice}, nil
		case r.free(file):
		case strings.EqualFold(top, ".autosure"):
			return Protected(file, fact.Of("is autosure's own configuration")), nil
		case r.protect.match(file):
			return Protected(file, fact.Of("is covered by --protect")), nil
		case r.concealed[file]:
			return Protected(file, fact.Of("is a script that a check runs")), nil
		}
	}
	return nil, err
}

// Protected words the refusal of a change to a file.
func Protected(file string, why *fact.Fact) *Violation {
	return &Violation{state.Protected, fact.Of("{1} {2}.", shown(file), why), HowToUnprotect(file)}
}

// HowToUnprotect tells the user how to let the agent change a file freely.
func HowToUnprotect(file string) *fact.Fact {
	return fact.Of("To allow it, add --unprotect {1}", text.ShellWord(file))
}

// shown keeps an odd file name on one line, and out of a terminal's control.
func shown(file string) string {
	if quoted := strconv.Quote(file); quoted != `"`+file+`"` {
		return quoted
	}
	return file
}

// Describe states the rules in a few lines, for the start of a run and for the agent's prompt.
func (r *Rules) Describe() string {
	var lines []string
	if len(r.scope) > 0 {
		lines = append(lines, "Scope: only "+text.List(r.scope)+" may change. New files elsewhere are left out.")
	}
	lines = append(lines, "Protected: "+text.List(append(slices.Clone(r.protect), ".autosure/"))+".")
	if !r.checked {
		return strings.Join(lines, "\n")
	}
	line := "Check files: tests, benchmarks and fixtures; "
	if run := r.whatChecksRun(); len(run) > 0 {
		line += "what the checks run (" + text.List(run) + "); "
	}
	line += "test-runner and CI configuration."
	if len(r.unprotect) > 0 {
		line += " Exempt: " + text.List(r.unprotect) + "."
	}
	lines = append(lines, line)
	tested := slices.DeleteFunc(slices.Sorted(maps.Keys(r.tested)), func(file string) bool {
		return r.roleOf(file) != ordinary || r.protect.match(file) || r.free(file) || !r.inScope(file)
	})
	if len(tested) > 0 {
		lines = append(lines,
			"Run by a check, but taken for the code under test, and so free to change: "+text.List(tested)+".")
	}
	return strings.Join(lines, "\n")
}

func (r *Rules) whatChecksRun() (names []string) {
	for file, role := range r.roles {
		_, exists := r.files[file]
		if exists && (role == Script || role == Recipe) && !r.concealed[file] && !r.free(file) {
			names = append(names, file)
		}
	}
	slices.Sort(names)
	if r.usesNPM {
		names = append(names, "the scripts in package.json")
	}
	return names
}
