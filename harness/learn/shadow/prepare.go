package shadow

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
)

// minCases is how many cases from history a skill needs.
const minCases = 3

// ErrUncheckable marks a workflow whose history cannot show whether a skill is right.
var ErrUncheckable = fact.Error("it cannot be checked")

// candidate is a recorded case, and the reason if it cannot be used.
type candidate struct {
	Case
	flaw *fact.Fact
}

// Prepare turns a spec's recorded cases into a suite. The control package runs the mined steps as
// they are: a case counts only if, in the sandbox, they still print what history recorded. So no
// expected result comes from a skill's author, and none is out of a right skill's reach.
func (s Sandbox) Prepare(ctx context.Context, spec mine.Spec, control registry.Package) (Suite, error) {
	suite := Suite{Spec: spec}
	suite.Spec.Cases = nil
	if spec.Permissions.Network {
		return suite, fact.Error("{1}: it needs the network, and a shadow test has none", ErrUncheckable)
	}
	if slices.ContainsFunc(spec.Steps, redact.Altered) {
		return suite, fact.Error("{1}: a step holds a secret or an address, which history does not keep",
			ErrUncheckable)
	}
	branch, err := s.branchFor(ctx, spec)
	if err != nil {
		return suite, err
	}
	var ignored []string
	if len(spec.Cases) > 0 {
		newest := caseOf(spec, spec.Cases[0])
		newest.Commit, newest.Branch = s.Head, branch
		ignored, err = s.dependencies(ctx, control, newest)
		if err != nil {
			return suite, err
		}
	}
	candidates, err := each(spec.Cases, func(recorded *mine.Case) (candidate, error) {
		c := caseOf(spec, *recorded)
		c.Branch, c.Ignored = branch, ignored
		flaw, err := s.reproduce(ctx, &c, *recorded, control)
		return candidate{c, flaw}, err
	})
	if err != nil {
		return suite, err
	}
	var reasons []*fact.Fact
	for _, c := range candidates {
		if c.flaw == nil {
			suite.Cases = append(suite.Cases, c.Case)
		} else if !slices.ContainsFunc(reasons, func(r *fact.Fact) bool { return r.String() == c.flaw.String() }) {
			reasons = append(reasons, c.flaw)
		}
	}
	if len(suite.Cases) < minCases {
		return suite, fact.Error("{1}: a shadow test needs {2} recorded cases and can reproduce {3} of {4}; {5}",
			ErrUncheckable, minCases, len(suite.Cases), len(spec.Cases),
			cmp.Or(fact.Clauses(reasons...), fact.Of("history has no more")))
	}
	holdBack(suite.Cases)
	return suite, nil
}

// branchFor gives the branch that a workspace must be on, and "" if the steps need no repository.
func (s Sandbox) branchFor(ctx context.Context, spec mine.Spec) (string, error) {
	if !slices.Contains(spec.Tools, "git") {
		return "", nil
	}
	branch, err := s.Repo.Branch(ctx)
	return cmp.Or(branch, "refs/heads/main"), err
}

func caseOf(spec mine.Spec, recorded mine.Case) Case {
	c := Case{ID: recorded.ID, Files: recorded.Files}
	for _, input := range spec.Inputs {
		c.Args = append(c.Args, recorded.Inputs[input.Name])
	}
	for _, output := range spec.Outputs {
		file := os.Expand(output, func(name string) string { return recorded.Inputs[name] })
		c.Folders = append(c.Folders, path.Dir(file))
	}
	return c
}

// reproduce looks for a commit on which the steps do what was recorded, or says why there is none.
func (s Sandbox) reproduce(
	ctx context.Context, c *Case, recorded mine.Case, control registry.Package,
) (flaw *fact.Fact, err error) {
	for _, c.Commit = range s.startingPoints(ctx, recorded) {
		first, err := s.observe(ctx, control, *c)
		switch {
		case err != nil:
			return nil, err
		case first.timedOut:
			return fact.Of("the steps take too long"), nil
		case first.exit != 0:
			flaw = cmp.Or(flaw, fact.Of("the steps fail (status {1}) in a sandbox with no network", first.exit))
			continue
		}
		second, err := s.observe(ctx, control, *c)
		if err != nil {
			return nil, err
		}
		flaw = c.expect(recorded, first, second)
		if flaw == nil {
			break
		}
	}
	return flaw, nil
}

// startingPoints gives the commits that a case may have run on, the likeliest first.
func (s Sandbox) startingPoints(ctx context.Context, recorded mine.Case) []git.Hash {
	var commits []git.Hash
	add := func(commit git.Hash, err error) {
		if err == nil && commit != "" && !slices.Contains(commits, commit) {
			commits = append(commits, commit)
		}
	}
	if recorded.Commit != "" && strings.Trim(recorded.Commit, "0123456789abcdef") == "" {
		add(s.Repo.Resolve(recorded.Commit))
	}
	add(s.Repo.CommitAt(ctx, s.Head, recorded.When))
	// Git's clock counts whole seconds, so that commit may be one that the steps themselves made.
	add(s.Repo.CommitAt(ctx, s.Head, recorded.When.Add(-time.Second)))
	add(s.Head, nil)
	return commits
}

// expect fills in what the record and two control runs agree on, or says why they do not.
func (c *Case) expect(recorded mine.Case, first, second observation) (reason *fact.Fact) {
	exact, roughly, cut := map[string]bool{}, map[string]bool{}, false
	for _, command := range recorded.Commands {
		cut = cut || command.Cut
		for _, line := range lines(command.Output) {
			exact[line], roughly[rough(line)] = true, true
		}
	}
	c.Lines, c.Changes, c.Open = nil, map[string]string{}, false
	rest := second.lines
	for _, line := range first.lines {
		again := slices.Index(rest, line)
		switch {
		case again < 0:
		case exact[line]:
			c.Lines, rest = append(c.Lines, line), rest[again+1:]
		case !cut && !roughly[rough(line)]:
			return fact.Of("the steps no longer print what was recorded")
		}
	}
	for path, digest := range first.changes {
		switch again, changed := second.changes[path]; {
		case !changed:
			c.Open = true
		case again == digest:
			c.Changes[path] = digest
		default:
			c.Changes[path] = anyContent
		}
	}
	failure, _ := c.compare(second)
	if failure != nil {
		return fact.Of("the steps do not give the same result twice in the sandbox")
	}
	if len(c.Lines) == 0 && len(c.Changes) == 0 {
		return fact.Of("the steps leave no recorded output and no file to compare")
	}
	return nil
}

// holdBack hides about a third of the cases, from the oldest on. Twins are hidden together, since
// one would give the other away; if all are twins, all are hidden.
func holdBack(cases []Case) {
	hidden := 0
	for i := len(cases) - 1; i >= 0 && hidden < len(cases)/3; i-- {
		var twins []int
		for j, other := range cases {
			if !other.HeldBack && slices.Equal(other.Args, cases[i].Args) &&
				slices.Equal(other.Lines, cases[i].Lines) &&
				maps.Equal(other.Changes, cases[i].Changes) {
				twins = append(twins, j)
			}
		}
		if hidden+len(twins) < len(cases) {
			for _, j := range twins {
				cases[j].HeldBack = true
			}
			hidden += len(twins)
		}
	}
	if hidden == 0 {
		for i := range cases {
			cases[i].HeldBack = true
		}
	}
}

// Inherit adds to a suite the earlier cases that the active version still passes. An upgrade may
// do more in them, but not less.
func (s Sandbox) Inherit(ctx context.Context, suite Suite, active registry.Package, earlier []Case) (Suite, error) {
	outcome, err := s.Run(ctx, active, earlier)
	if err != nil {
		return suite, err
	}
	for i, c := range earlier {
		if !outcome.Cases[i].Passed {
			continue
		}
		// What is held back now must not show through its earlier self.
		c.HeldBack = c.HeldBack || slices.ContainsFunc(suite.Cases, func(own Case) bool {
			return own.HeldBack && slices.Equal(own.Args[:min(len(own.Args), len(c.Args))], c.Args)
		})
		c.Inherited, c.Open = true, true
		suite.Cases = append(suite.Cases, c)
	}
	return suite, nil
}
