package checkout

import (
	"cmp"
	"context"
	"slices"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// ApplyOptions names a run's kept work.
type ApplyOptions struct {
	Base, Head git.Hash
	Squash     bool
	Message    string     // for a squash or merge commit
	Plan       string     // the path of the run's --plan, if it has one
	WayOut     *fact.Fact // what to try first after a conflict
}

// How says in which way the work comes in.
type How string

// The ways of applying.
const (
	AlreadyApplied How = "already_applied"
	FastForward    How = "fast_forward"
	Merged         How = "merged"
	Replayed       How = "replayed" // as new commits, because the branch does not hold the run's base
	Squashed       How = "squashed"
	FilesOnly      How = "files_only" // left uncommitted, because the work builds on the user's own edits
)

// Plan is an apply that is worked out and has changed nothing yet.
type Plan struct {
	How    How
	Branch string   // "" with a detached HEAD
	Commit git.Hash // HEAD afterwards
	// Tree is the tree of Commit. WorkingTree also has what is staged, and the user's uncommitted
	// version of each file that the run started with or changed. It may be empty when the work is
	// applied already. No ref reaches either yet.
	Tree, WorkingTree git.Hash

	// OnUncommitted says that the work was made on changes that were not committed.
	OnUncommitted bool

	Commits   int      // the kept commits that come in
	Inherited int      // those of Commits that are an earlier run's, from whose result this one started
	LeftOut   int      // the commits that the run started from and the branch lacks
	Files     []string // the paths that change

	move *move
}

// ConflictError reports paths where the work and the checkout disagree. Nothing was changed.
type ConflictError struct {
	Paths []string
	next  *fact.Fact
}

func (e *ConflictError) Error() string { return e.Words().String() }

// Words gives the message.
func (e *ConflictError) Words() *fact.Fact {
	return fact.Of("nothing was changed: the work conflicts with the checkout in {1}; {2}", e.Paths, e.next)
}

// PlanApply works out the commits, index and files that would bring kept work into the checkout.
// Uncommitted changes stay uncommitted. It fails if Apply would be refused now.
func PlanApply(ctx context.Context, repo *git.Repo, o ApplyOptions) (*Plan, error) {
	repo.Refresh()
	unlock, err := lock(ctx, repo)
	if err != nil {
		return nil, err
	}
	defer unlock()
	branch, err := writableBranch(ctx, repo)
	if err != nil {
		return nil, err
	}
	p := &planner{repo: repo, options: o}
	next, err := p.plan(ctx)
	if err != nil {
		return nil, err
	}
	plan := &Plan{
		How: AlreadyApplied, Branch: state.ShortRef(branch), Commit: next.head,
		Tree: next.committed, WorkingTree: next.files, OnUncommitted: p.work.base.uncommitted(),
	}
	if next.position == p.now {
		return plan, nil
	}
	plan.How, plan.Commits, plan.Inherited = next.how, next.commits, next.inherited
	plan.LeftOut, err = p.leftOut(ctx)
	if err != nil {
		return nil, err
	}
	m := &move{repo: repo, branch: branch, from: p.now.head, to: next.head, why: "autosure apply"}
	m.index, err = repo.DiffTrees(p.now.staged, next.staged)
	if err != nil {
		return nil, err
	}
	m.files, err = repo.DiffTrees(p.now.files, next.files)
	if err != nil {
		return nil, err
	}
	plan.Files = slices.Compact(slices.Sorted(slices.Values(pathsOf(slices.Concat(m.index, m.files)))))
	if err := m.leaveSparseAlone(ctx); err != nil {
		return nil, err
	}
	if blocked := m.obstacles(); len(blocked) > 0 {
		return nil, &InTheWayError{blocked}
	}
	plan.move = m
	return plan, nil
}

// Apply carries the plan out. Any time may have passed: it changes nothing if HEAD, or a path
// that it would change, is no longer as planned.
func (p *Plan) Apply(ctx context.Context) error {
	if p.move == nil {
		return nil
	}
	return p.move.carryOut(ctx, nil)
}

// Summary says, one sentence a line, what Apply did.
func (p *Plan) Summary() *fact.Fact {
	summary := p.outcome()
	if p.Inherited > 0 {
		summary = fact.Lines(summary, fact.Of("That includes {1} kept by an earlier run, "+
			"from whose result this one started.", state.CommitsOf(p.Inherited)))
	}
	if p.LeftOut > 0 {
		summary = fact.Lines(summary, fact.Of("Left out: {1} that the run started from and {2} does not have.",
			state.CommitsOf(p.LeftOut), cmp.Or(p.Branch, "HEAD")))
	}
	return summary
}

func (p *Plan) outcome() *fact.Fact {
	branch, at := cmp.Or(p.Branch, "HEAD"), p.Commit.Short()
	commits, files := state.CommitsOf(p.Commits), state.FilesOf(len(p.Files))
	switch p.How {
	case FastForward:
		return fact.Of("Fast-forwarded {1} by {2} to {3}; {4} changed.", branch, commits, at, files)
	case Merged:
		return fact.Of("Merged {1} into {2} as {3}; {4} changed.", commits, branch, at, files)
	case Replayed:
		return fact.Of("Replayed {1} onto {2}, now at {3}; {4} changed.", commits, branch, at, files)
	case Squashed:
		return fact.Of("Committed the work to {1} as {2}; {3} changed.", branch, at, files)
	case FilesOnly:
		return fact.Of("Changed {1} and committed nothing, because the work builds on your uncommitted changes. "+
			"Review it with `git diff`.", files)
	}
	return fact.Of("The checkout already has this work; nothing changed.")
}
