package checkout

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// ApplyOptions names a run's kept work.
type ApplyOptions struct {
	Base, Head git.Hash
	Squash     bool
	Message    string // for a squash or merge commit
	Plan       string // the path of the run's --plan, if it has one
	WayOut     string // what to try first after a conflict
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
	next  string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("nothing was changed: the work conflicts with the checkout in %s; %s",
		text.List(e.Paths), e.next)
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
func (p *Plan) Summary() string {
	summary := p.outcome()
	if p.Inherited > 0 {
		summary += fmt.Sprintf("\nThat includes %s kept by an earlier run, from whose result this one started.",
			state.Count(p.Inherited, "commit"))
	}
	if p.LeftOut > 0 {
		summary += fmt.Sprintf("\nLeft out: %s that the run started from and %s does not have.",
			state.Count(p.LeftOut, "commit"), cmp.Or(p.Branch, "HEAD"))
	}
	return summary
}

func (p *Plan) outcome() string {
	branch, at := cmp.Or(p.Branch, "HEAD"), p.Commit.Short()
	commits, files := state.Count(p.Commits, "commit"), state.Count(len(p.Files), "file")
	switch p.How {
	case FastForward:
		return fmt.Sprintf("Fast-forwarded %s by %s to %s; %s changed.", branch, commits, at, files)
	case Merged:
		return fmt.Sprintf("Merged %s into %s as %s; %s changed.", commits, branch, at, files)
	case Replayed:
		return fmt.Sprintf("Replayed %s onto %s, now at %s; %s changed.", commits, branch, at, files)
	case Squashed:
		return fmt.Sprintf("Committed the work to %s as %s; %s changed.", branch, at, files)
	case FilesOnly:
		return fmt.Sprintf("Changed %s and committed nothing, because the work builds on your uncommitted changes. "+
			"Review it with `git diff`.", files)
	}
	return "The checkout already has this work; nothing changed."
}
