//go:build outside

package checkout_test

import (
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
)

func TestOutsideNewestGitWithReftable(t *testing.T) {
	testrepo.UseNewestGit(t)
	t.Setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
	expect(t, testrepo.New(t, nil), "git rev-parse --show-ref-format", "reftable")
	whatDependsOnGit(t)
}

func TestOutsideOldestGit(t *testing.T) {
	testrepo.UseOldestGit(t)
	whatDependsOnGit(t)
}

func whatDependsOnGit(t *testing.T) {
	t.Run("base", TestBase)
	t.Run("apply", TestApply)
	t.Run("earlier run", TestApplyBringsAnEarlierRunsWorkOnlyIfTheUserNeverHadIt)
	t.Run("sparse", TestApplyInASparseCheckout)
	t.Run("edit outside sparse", TestApplyKeepsAnEditOutsideASparseCheckout)
	t.Run("kinds of path", TestApplyChangesEveryKindOfPath)
}
