package check

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/check/testnames"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// digestLimit is how much of a failing output the journal and the next prompt get.
const digestLimit = 3000

// runner runs commands in one worker's workspace.
type runner struct {
	suite     *Suite
	workspace Executor
	// lastJudged says, by command, which tree the workspace last judged, and so whose leftovers it may hold.
	lastJudged map[string]git.Hash
}

// outcome is how a command ended, with the tests that it named.
type outcome struct {
	Output
	cmd   Command
	tree  git.Hash
	tests testnames.Tests
	count testnames.Count
	// flakes is set if the command also failed on the same tree. racy says that the candidate is to blame for that.
	flakes []state.Flake
	racy   bool
}

// command gives a check's command as it runs for a candidate. Every other command comes after verify.
func (s *Suite) command(c Candidate, name, line string) Command {
	verify := Command{
		Name: "verify", Line: s.Options.Verify, Round: c.Round, Item: c.Item, Collect: s.Options.TestReport,
	}
	if name == verify.Name {
		return verify
	}
	cmd := Command{Name: name, Line: line, Round: c.Round, Item: c.Item}
	if verify.Line != "" {
		cmd.After = &verify
	}
	return cmd
}

// commitOf gives a commit of tree, so that git in the workspace shows nothing as uncommitted.
// A check such as `make generate && git diff --exit-code` depends on that.
func (s *Suite) commitOf(c Candidate, tree git.Hash) (git.Hash, error) {
	switch tree {
	case c.Tree:
		return c.Commit, nil
	case c.KeptTree:
		return c.Run.Head, nil
	}
	return s.Repo.WriteCommit(git.Commit{
		Tree: tree, Parents: []git.Hash{c.Run.Head}, Message: "Try other check files\n",
	})
}

// once runs a command on a tree one time.
func (r *runner) once(ctx context.Context, c Candidate, tree git.Hash, cmd Command) (outcome, error) {
	commit, err := r.suite.commitOf(c, tree)
	if err != nil {
		return outcome{}, err
	}
	cmd.Alone = cmd.Alone || r.suite.clashes.usual()
	output, err := r.workspace.Run(ctx, commit, cmd)
	result := outcome{Output: output, cmd: cmd, tree: tree}
	if err != nil || cmd.Hidden || cmd.Timed {
		return result, err
	}
	result.count = testnames.CountIn(output.Both)
	var reported []testnames.Tests
	for _, report := range output.Files {
		// Names are for people, so a report that cannot be read leaves those of the output.
		if tests, err := testnames.FromJUnit(report); err == nil {
			reported = append(reported, tests)
		}
	}
	if len(reported) > 0 {
		result.tests = testnames.Join(reported...)
	} else {
		result.tests = testnames.FromOutput(output.Both)
	}
	return result, nil
}

// refusal gives the error for a command that has failed on the base for a reason that no agent can fix, or nil.
func (r *runner) refusal(ctx context.Context, c Candidate, o outcome) error {
	if c.Occasion != Rehearsal || o.OK() {
		return nil
	}
	advice, err := r.workspace.Explain(ctx, c.Commit, o.cmd, o.Output)
	if err != nil || advice == nil {
		return err
	}
	why := fact.Of("--{1} cannot run on the base: it {2}. {3}", o.cmd.Name, o.Ended(r.suite.Options), advice)
	return fault.Refusal(fact.Lines(why, fact.Text(o.digest())))
}

// rejection gives the result of a command that failed.
func (r *runner) rejection(reason state.Reason, o outcome) Result {
	detail := fact.Of("{1} {2}", o.cmd.Name, o.Ended(r.suite.Options))
	if o.racy {
		detail = fact.Of("{1} fails some of the time with this change, more often than without it", o.cmd.Name)
	}
	return Result{Reason: reason, Detail: detail, Output: o.digest(), Failing: o.tests.Failed, Flaky: o.flakes}
}

// digest is what may be shown of a command's output: the end of it, if the command failed and is not hidden.
func (o outcome) digest() string {
	if o.OK() || o.cmd.Hidden {
		return ""
	}
	return state.Digest(withoutPasses(o.Both), digestLimit)
}

// withoutPasses drops the lines that report a passing test from output too long to keep whole.
// Runners that do not sum up their failures, such as go test, would otherwise bury an early one.
func withoutPasses(output string) string {
	if len(output) <= digestLimit {
		return output
	}
	signs := []string{"ok ", "?   \t", "=== RUN ", "=== PAUSE ", "=== CONT ", "--- PASS: ", "PASS ", "✓ ", "✔ "}
	var rest strings.Builder
	for line := range strings.Lines(output) {
		bare := strings.TrimLeft(line, " ")
		if !slices.ContainsFunc(signs, func(sign string) bool { return strings.HasPrefix(bare, sign) }) {
			rest.WriteString(line)
		}
	}
	return cmp.Or(rest.String(), output)
}
