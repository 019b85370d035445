// Package check judges a tree. Each kind of check is one file, and one line in Suite.For. The rehearsal,
// every round, the closing check, the audit and a replay all go through that one list.
package check

import (
	"context"
	"time"

	"github.com/autosure/autosure/harness/check/protect"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
)

// Check is one reason to keep or reject a candidate. An error says that it could not be judged.
type Check interface {
	Judge(ctx context.Context, c Candidate) (Result, error)
}

// For gives the checks in the order in which they judge. Cheap ones come first.
func (s *Suite) For(tools Tools) List {
	commands := &runner{suite: s, workspace: tools.Workspace}
	return List{
		scope{s},
		resolution{s},
		verify{s, commands, tools.Reviewer != nil},
		metric{s, commands, tools.Incumbent},
		guards{s, tools},
		holdout{s, commands},
		until{s, commands},
		newFiles{s},
		agentSettings{s},
		review{s, tools.Reviewer},
	}
}

// Suite is what the checks of one run share. It is safe for concurrent use.
type Suite struct {
	Repo    *git.Repo
	Options config.Options
	Files   *protect.Rules

	references references
	clashes    clashes
}

// NewSuite works out which files of the base commit belong to the checks.
func NewSuite(repo *git.Repo, base git.Hash, opts config.Options) (*Suite, error) {
	tree, err := repo.TreeOf(base)
	if err != nil {
		return nil, err
	}
	files, err := protect.NewRules(repo, tree, protect.RuleOptions{
		Scope: opts.Scope, Protect: opts.Protect, Unprotect: opts.Unprotect,
		Checks: []string{opts.Verify, opts.Until, opts.Metric}, Hidden: []string{opts.Holdout}, Metric: opts.Metric,
	})
	return &Suite{Repo: repo, Options: opts, Files: files}, err
}

// Tools are what one worker's checks run on.
type Tools struct {
	// Workspace holds the candidate. Incumbent holds the work that a metric compares it with.
	Workspace, Incumbent Executor
	// Reviewer is nil where nobody reviews.
	Reviewer Reviewer
}

// Occasion says why a commit is judged.
type Occasion int

// The occasions.
const (
	// Round judges a change to the kept work.
	Round Occasion = iota
	// Rehearsal runs every check on the base, and gives a usage error for one that cannot run there.
	Rehearsal
	// Closing judges the kept work once more, and measures it against the base.
	Closing
	// Recheck asks only whether a commit passes, with no comparison.
	Recheck
	// Rearranged judges the kept work with a round dropped, or on another base. The metric is taken, not compared.
	Rearranged
	// Accepted is Rearranged for an attempt that a person vouches for, which only verify may reject.
	Accepted
)

// Candidate is a commit to judge.
type Candidate struct {
	Occasion     Occasion
	Commit, Tree git.Hash
	// Run is the run as it stands. Its Head is the kept work, and KeptTree the tree of that.
	Run      state.Run
	KeptTree git.Hash
	// Carried is set in a round of a plan. It is the kept tree with the work that waits for later tasks.
	Carried git.Hash
	// Round is zero outside a round, and Item empty outside a batch.
	Round int
	Item  string
	// Task is the text of the item, or of the message that the round answers. Summary is the agent's last message.
	Task, Summary string
	// Requested says that a review, a veto or a failed CI job asked for the change, so it need not improve the metric.
	Requested bool
	// Turn is how long the agent worked on it.
	Turn time.Duration
	// ClaimsDone says that the agent takes the goal or its task, which began on the commit Since, to be reached.
	ClaimsDone bool
	Since      git.Hash
	// Merged is the tree that git made in a rebase, and Conflicts the files that it could not merge.
	Merged    git.Hash
	Conflicts []string
	// Exclusive, if set, waits until no other candidate can be kept. A check calls it before work that would
	// be wasted if the kept work moved on, and passes on its error.
	Exclusive func(context.Context) error
	// Found is what the checks before this one have found.
	Found Result
}

// Changes reports whether the candidate is a round's change to the kept work.
func (c Candidate) Changes() bool { return c.Occasion == Round && c.Tree != c.KeptTree }

// Mended reports whether the candidate is what an agent has made of a merge that conflicted or failed.
func (c Candidate) Mended() bool { return c.Merged != "" && c.Turn > 0 }

// amends reports whether a person has asked for the candidate, whose own check files are therefore trusted.
func (c Candidate) amends() bool { return c.Occasion == Rearranged || c.Occasion == Accepted }

// proven reports whether the candidate is the kept work, which has passed every command as it would now run.
func (c Candidate) proven() bool {
	return c.Occasion == Round && c.Tree == c.KeptTree && c.Item == "" && !c.Run.Repair
}

func (c Candidate) exclusive(ctx context.Context) error {
	if c.Exclusive == nil {
		return nil
	}
	return c.Exclusive(ctx)
}

// List is checks that judge in turn.
type List []Check

// Judge adds up what the checks find, until one rejects the candidate. A rehearsal goes on after that.
func (l List) Judge(ctx context.Context, c Candidate) (Result, error) {
	for _, check := range l {
		result, err := check.Judge(ctx, c)
		if err != nil {
			return c.Found, err
		}
		c.Found = c.Found.plus(result)
		if !c.Found.Passed() && c.Occasion != Rehearsal {
			break
		}
	}
	return c.Found, nil
}
