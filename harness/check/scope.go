package check

import (
	"context"
	"slices"

	"github.com/autosure/autosure/harness/check/protect"
	"github.com/autosure/autosure/state/fact"
)

// scope rejects the changes that no command's exit code can justify.
type scope struct{ *Suite }

func (s scope) Judge(_ context.Context, c Candidate) (Result, error) {
	if !c.Changes() {
		return Result{}, nil
	}
	violation, err := s.Files.Forbidden(c.KeptTree, c.Tree)
	if err == nil && violation == nil && s.checksAreTheGoal(c) {
		violation, err = s.removedTest(c)
	}
	if violation == nil {
		return Result{}, err
	}
	return Result{Reason: violation.Reason, Detail: violation.Message, Advice: violation.Advice}, nil
}

// checksAreTheGoal reports whether the run exists to satisfy its checks, which must then stay as they are.
func (s *Suite) checksAreTheGoal(c Candidate) bool { return c.Run.Repair || s.Options.Metric != "" }

func (s scope) removedTest(c Candidate) (*protect.Violation, error) {
	edits, err := s.Files.Edits(c.KeptTree, c.Tree)
	// Tests inside a source file go wherever their code goes.
	at := slices.IndexFunc(edits, func(e protect.Edit) bool {
		return e.RemovesTests() && e.Role != protect.InlineTests
	})
	if at < 0 {
		return nil, err
	}
	why := fact.Of("holds tests, and none may be deleted while the checks are the goal")
	return protect.Protected(edits[at].Path, why), nil
}
