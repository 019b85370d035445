// Package shadow tests a skill on history. It runs a script on recorded cases, each in a throwaway workspace
// with no network and no view of the person's files, and has a model judge instructions.
package shadow

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc/iter"

	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// Suite is a skill's specification with the cases that can be checked. It quotes private history.
type Suite struct {
	// Spec has no Cases, so that whoever is given it learns nothing of those held back.
	Spec  mine.Spec `json:"spec"`
	Cases []Case    `json:"cases"`
	// Hearing is set, in place of Cases, for a skill of instructions.
	Hearing *Hearing `json:"hearing,omitempty"`
}

// Case is a starting point, a call of the executor, and what must come of it.
type Case struct {
	ID     string            `json:"id"`
	Commit git.Hash          `json:"commit"`
	Files  map[string]string `json:"files,omitempty"`
	// Folders are made first, because git does not record empty or ignored ones.
	Folders []string `json:"folders,omitempty"`
	// Ignored are folders of the checkout, such as installed dependencies, that the steps read.
	Ignored []string `json:"ignored,omitempty"`
	// Branch makes the workspace a repository on a branch of that name, for steps that run git.
	Branch string   `json:"branch,omitempty"`
	Args   []string `json:"args"`
	// Lines are recorded output, and must be printed in this order.
	Lines []string `json:"lines"`
	// Changes maps each path that the recorded steps change to its digest.
	Changes map[string]string `json:"changes"`
	// Open allows changes to further paths.
	Open      bool `json:"open,omitempty"`
	HeldBack  bool `json:"held_back,omitempty"`
	Inherited bool `json:"inherited,omitempty"`
}

// Visible gives the cases that a skill's author may see.
func (s Suite) Visible() []Case {
	return slices.DeleteFunc(slices.Clone(s.Cases), func(c Case) bool { return c.HeldBack })
}

// Outcome is a Shadow run's result, and what the skill's author may be told of it.
type Outcome struct {
	state.Shadow
	Feedback []string
}

// Run tries a package on every case. An error means that Shadow itself could not run.
func (s Sandbox) Run(ctx context.Context, pkg registry.Package, cases []Case) (Outcome, error) {
	outcome := Outcome{Shadow: state.Shadow{Proof: state.ProofExecuted}}
	observations, err := each(cases, func(c *Case) (observation, error) { return s.observe(ctx, pkg, *c) })
	if err != nil {
		return outcome, err
	}
	hidden := false
	for i, c := range cases {
		seen := observations[i]
		failure, detail := c.compare(seen)
		result := state.ShadowCase{ID: c.ID, HeldBack: c.HeldBack, Inherited: c.Inherited}
		result.Explain(failure)
		outcome.Cases = append(outcome.Cases, result)
		outcome.Total++
		switch {
		case failure == nil:
			outcome.Passed++
		case c.HeldBack:
			hidden = true
		default:
			outcome.Feedback = append(
				outcome.Feedback,
				fmt.Sprintf("With the arguments %q the executor %s%s. Its output ended:\n%s",
					c.Args, failure, detail, text.Tail(strings.Join(seen.lines, "\n"), 1500)),
			)
		}
	}
	if hidden {
		// Even the kind of failure stays back: an exit code could carry the case's input.
		outcome.Feedback = append(outcome.Feedback,
			"A case that you are not shown failed. The executor must do the work for any input.")
	}
	return outcome, nil
}

// each works on a few cases at once, and gives the results in order, or the first error.
func each[In Case | mine.Case, Out observation | candidate](cases []In, work func(*In) (Out, error)) ([]Out, error) {
	var first error
	var once sync.Once
	results := iter.Mapper[In, Out]{MaxGoroutines: min(4, runtime.GOMAXPROCS(0))}.Map(cases, func(c *In) Out {
		result, err := work(c)
		if err != nil {
			once.Do(func() { first = err })
		}
		return result
	})
	return results, first
}

// compare says how a run differs from the record. Only the detail quotes anything.
func (c Case) compare(seen observation) (failure *fact.Fact, detail string) {
	switch {
	case seen.timedOut:
		return fact.Of("did not finish in time"), ""
	case seen.exit != 0:
		return fact.Of("exited with status {1}", seen.exit), ""
	case slices.ContainsFunc(seen.lines, c.refused):
		return fact.Of("was refused something outside its workspace"), ""
	}
	rest := seen.lines
	for _, line := range c.Lines {
		i := slices.Index(rest, line)
		if i < 0 {
			return fact.Of("did not print the recorded output"), fmt.Sprintf("; the first missing line is %q", line)
		}
		rest = rest[i+1:]
	}
	for _, path := range slices.Sorted(maps.Keys(c.Changes)) {
		got, changed := seen.changes[path]
		want := c.Changes[path]
		if got != want && (want != anyContent || !changed || got == deleted) {
			return fact.Of("did not leave a file as the recorded steps do"), ": " + path
		}
	}
	for _, path := range slices.Sorted(maps.Keys(seen.changes)) {
		_, expected := c.Changes[path]
		if !expected && !c.Open {
			return fact.Of("changed a file that the recorded steps leave alone"), ": " + path
		}
	}
	return nil, ""
}

// refused reports a refusal that the recorded steps did not meet.
func (c Case) refused(line string) bool { return refusal(line) && !slices.Contains(c.Lines, line) }

// refusal recognises what programs print when they meet the sandbox's walls.
func refusal(line string) bool {
	return slices.ContainsFunc(
		[]string{"permission denied", "operation not permitted", "read-only file system", "network is unreachable"},
		func(phrase string) bool { return strings.Contains(strings.ToLower(line), phrase) },
	)
}
