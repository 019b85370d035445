// Package protect knows which files belong to the checks, and which the agent may change.
package protect

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// The reasons of a Violation.
const (
	OutOfScope = "out_of_scope"
	Protected  = "protected"
)

// RuleOptions are a run's options that bear on what the agent may change.
type RuleOptions struct {
	Scope, Protect, Unprotect []string
	Checks                    []string // shell commands, run at the repository's root
	Hidden                    []string // checks whose files are protected too, but never listed
	Metric                    string   // the one among Checks that prints the metric
}

// Rules say which changes to the base are allowed. They are safe for concurrent use.
type Rules struct {
	inventory
	base                      git.Hash
	scope, protect, unprotect globs
	checked                   bool // without checks there is nothing to fool
	usesNPM                   bool
	tested                    map[string]bool // files that a check runs as the code under test
}

// Violation is a change that the rules forbid. Message is for both the agent and the user.
type Violation struct{ Reason, Path, Message string }

// Review is the rules' answer to one change.
type Review struct {
	Violation *Violation
	// BaseTests puts back the base's version of each test that has gained lines, in this round or an
	// earlier one. An added line can skip a test, so the checks must pass on that tree too.
	BaseTests []git.Edit
}

// NewRules works out what is protected in the base tree.
func NewRules(repo *git.Repo, base git.Hash, options RuleOptions) (*Rules, error) {
	r := &Rules{base: base, tested: map[string]bool{}, inventory: inventory{
		repo: repo, files: map[string]git.Entry{}, roles: map[string]role{}, testsIn: map[string]bool{}, concealed: map[string]bool{},
	}}
	var err error
	if r.scope, err = newGlobs("--scope", repo.Root, options.Scope); err != nil {
		return nil, err
	}
	if r.protect, err = newGlobs("--protect", repo.Root, options.Protect); err != nil {
		return nil, err
	}
	if r.unprotect, err = newGlobs("--unprotect", repo.Root, options.Unprotect); err != nil {
		return nil, err
	}
	if r.checked = strings.TrimSpace(strings.Join(slices.Concat(options.Checks, options.Hidden), "")) != ""; !r.checked {
		return r, nil
	}
	if err := r.walk(base, ""); err != nil {
		return nil, err
	}
	r.classify()
	t := &tracer{rules: r, seen: map[string]bool{}}
	for i, check := range slices.Concat(options.Checks, options.Hidden) {
		t.hidden, t.measuring = i >= len(options.Checks), check == options.Metric
		t.shell(check, place{dir: "."})
	}
	return r, nil
}

func (r *Rules) free(file string) bool {
	return slices.Contains(r.scope, file) || r.unprotect.match(file)
}

// Review judges the change from one tree to another. from is the last tree that the rules accepted.
func (r *Rules) Review(from, to git.Hash) (Review, error) {
	changes, err := r.repo.DiffTrees(from, to)
	if err != nil {
		return Review{}, err
	}
	for _, change := range changes {
		if len(r.scope) > 0 && !r.scope.match(change.Path) {
			return Review{Violation: r.outOfScope(change.Path)}, nil
		}
	}
	if from != r.base {
		if changes, err = r.repo.DiffTrees(r.base, to); err != nil {
			return Review{}, err
		}
	}
	var review Review
	for _, change := range changes {
		if r.free(change.Path) {
			continue
		}
		offence, edit, err := r.inspect(change)
		if err != nil {
			return Review{}, fmt.Errorf("review %s: %w", shown(change.Path), err)
		}
		if offence != "" {
			return Review{Violation: protected(change.Path, offence)}, nil
		}
		if edit != nil {
			review.BaseTests = append(review.BaseTests, *edit)
		}
	}
	return review, nil
}

// ReviewIgnored judges what a turn created outside the tree, where it can steer a test runner all the same.
func (r *Rules) ReviewIgnored(ignored []string) *Violation {
	for _, file := range ignored {
		if file = path.Clean(file); r.checked && !r.free(file) && r.steersUnseen(file) {
			return protected(file, "is ignored by git, but can change how the tests run")
		}
	}
	return nil
}

func (r *Rules) steersUnseen(file string) bool {
	return standingRole(file) == runnerFile || r.roles[file] == recipeFile || r.steersNPM(file) ||
		among(path.Base(file), "*_test.go go.mod") && r.testsIn[path.Dir(file)]
}

func (r *Rules) steersNPM(file string) bool {
	return r.usesNPM && among(path.Base(file), ".npmrc .yarnrc .yarnrc.yml")
}

func (r *Rules) outOfScope(file string) *Violation {
	return &Violation{OutOfScope, file, fmt.Sprintf("%s is outside the scope (%s). To allow it, add --scope %s",
		shown(file), text.List(r.scope), text.ShellWord(file))}
}

func protected(file, offence string) *Violation {
	return &Violation{Protected, file, fmt.Sprintf("%s %s. To allow it, add --unprotect %s", shown(file), offence, text.ShellWord(file))}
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
		lines = append(lines, "Scope: only "+text.List(r.scope)+" may change.")
	}
	var kinds, run []string
	if r.checked {
		for _, file := range slices.Sorted(maps.Keys(r.roles)) {
			if _, exists := r.files[file]; exists && !r.concealed[file] && !r.free(file) && (r.roles[file] == scriptFile || r.roles[file] == recipeFile) {
				run = append(run, file)
			}
		}
		if r.usesNPM {
			run = append(run, "the scripts in package.json")
		}
		kinds = []string{"existing tests, benchmarks and fixtures"}
		if len(run) > 0 {
			kinds = append(kinds, "what the checks run ("+text.List(run)+")")
		}
		kinds = append(kinds, "test-runner and CI configuration")
	}
	if len(r.protect) > 0 {
		kinds = append(kinds, text.List(r.protect))
	}
	line := "Protected: " + strings.Join(append(kinds, ".autosure/"), "; ") + "."
	if len(r.unprotect) > 0 {
		line += " Exempt: " + text.List(r.unprotect) + "."
	}
	if r.checked && len(r.scope) == 0 {
		line += " New tests are welcome, also as lines added to a test file."
	}
	lines = append(lines, line)
	tested := slices.DeleteFunc(slices.Sorted(maps.Keys(r.tested)), func(file string) bool {
		return r.roleOf(file) != ordinary || r.free(file) || len(r.scope) > 0 && !r.scope.match(file)
	})
	if len(tested) > 0 {
		lines = append(lines, "Run by a check, but taken for the code under test, and free unless --protect names it: "+text.List(tested)+".")
	}
	return strings.Join(lines, "\n")
}
