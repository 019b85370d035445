package checkout

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// lookBack bounds the searches for the kept commit at which an earlier apply stopped.
const lookBack = 200

var saveEdits = fact.Of("commit or stash your changes to them, then apply again")

// position is the state of a checkout: its commit, and the trees of that commit, its index and its files.
type position struct{ head, committed, staged, files git.Hash }

// destination is a position, with how the work gets there.
type destination struct {
	position
	how                How
	commits, inherited int
}

// planner works out, in memory, where an apply takes the checkout.
type planner struct {
	repo    *git.Repo
	options ApplyOptions
	now     position
	work    work
	// onBase says that the branch holds the work's base.
	onBase bool
	// replayed counts the first commits of the work that an earlier apply has replayed onto the branch.
	replayed int
}

func (p *planner) plan(ctx context.Context) (destination, error) {
	wanted, err := p.read(ctx)
	if err != nil || !wanted {
		return destination{position: p.now}, err
	}
	next, err := p.newTip(ctx)
	if err == nil {
		next.staged, err = p.merge(ctx, p.now.committed, p.now.staged, next.committed, saveEdits)
	}
	if !p.work.base.uncommitted() || p.now.files == p.now.committed {
		if err == nil {
			next.files, err = p.merge(ctx, p.now.committed, p.now.files, next.committed, saveEdits)
		}
		return next, err
	}
	// The files hold edits that the run knew, so the work goes onto them as it was made.
	if isConflict(err) {
		next = destination{position: p.now, how: FilesOnly}
	} else if err != nil {
		return next, err
	}
	next.files, _, err = p.addWork(ctx, p.now.files)
	return next, err
}

// read finds the work and the checkout's position, and reports whether there may be anything to apply.
func (p *planner) read(ctx context.Context) (wanted bool, err error) {
	p.now.head, p.now.committed, err = headAndTree(p.repo)
	if err != nil {
		return false, err
	}
	if wanted, err := p.findWork(ctx); err != nil || !wanted {
		return false, err
	}
	return true, p.readCheckout(ctx)
}

// findWork finds the kept commits that the branch lacks, and reports whether there may be any.
func (p *planner) findWork(ctx context.Context) (wanted bool, err error) {
	done, err := p.repo.IsAncestor(p.options.Head, p.now.head)
	if err != nil || done || p.options.Head == p.options.Base {
		return false, err
	}
	p.work, err = readWork(ctx, p.repo, p.options.Base, p.options.Head)
	if err != nil {
		return false, err
	}
	p.onBase, err = p.repo.IsAncestor(p.work.base.hash, p.now.head)
	if err != nil {
		return false, err
	}
	if p.onBase {
		err = p.skipMerged(ctx)
	} else {
		err = p.skipReplayed(ctx)
	}
	return err == nil && p.replayed < len(p.work.kept), err
}

// readCheckout reads the index, and of the files only those that concern the run.
func (p *planner) readCheckout(ctx context.Context) error {
	shadow, done, err := scratchShadow(p.repo, "", p.now.committed)
	if err != nil {
		return err
	}
	defer done()
	p.now.staged, err = shadow.Staged(ctx)
	if err != nil {
		return fact.Error("nothing was changed: cannot read the index; resolve what `git status` shows, "+
			"then apply again: {1}", err)
	}
	concerned, err := p.concerned()
	if err != nil {
		return err
	}
	edits, err := p.repo.Unstaged(ctx, concerned)
	if err != nil {
		return fact.Error("nothing was changed: cannot read the checkout's files: {1}", err)
	}
	p.now.files, err = p.repo.EditTree(p.now.staged, git.Edits(edits))
	return err
}

// concerned lists the paths that the work changes, and the small ones that were uncommitted in its base.
func (p *planner) concerned() ([]string, error) {
	base := p.work.base
	changes, err := p.repo.DiffTrees(base.Tree, p.work.tip().Tree)
	if err != nil || !base.uncommitted() {
		return pathsOf(changes), err
	}
	below, err := p.repo.TreeOf(firstParent(base.Commit))
	if err != nil {
		return nil, err
	}
	uncommitted, err := p.repo.DiffTrees(below, base.Tree)
	small := slices.DeleteFunc(pathsOf(uncommitted), func(name string) bool {
		info, err := p.repo.Lstat(name)
		return err == nil && info.Size() > maxUntrackedFile
	})
	return slices.Compact(slices.Sorted(slices.Values(append(pathsOf(changes), small...)))), err
}

// newTip gives the branch's new commit.
func (p *planner) newTip(ctx context.Context) (destination, error) {
	base, tip := p.work.base, p.work.tip()
	next := destination{commits: len(p.work.kept), inherited: p.work.inherited}
	emptyStart := p.now.head == "" && base.Tree == git.EmptyTree && len(base.Parents) == 0
	if !p.options.Squash && (p.now.head == base.hash || emptyStart) {
		if emptyStart {
			next.commits++ // Base made it for a repository with no commit, and it becomes the root
		}
		next.how, next.head, next.committed = FastForward, tip.hash, tip.Tree
		return next, nil
	}
	tree, applied, err := p.addWork(ctx, p.now.committed)
	if err != nil || tree == p.now.committed {
		return destination{position: p.now, how: FilesOnly}, err
	}
	message := cmp.Or(p.options.Message, "Apply the work of an autosure run")
	commit := git.Commit{Tree: tree, Parents: parents(p.now.head), Message: message, Sign: true}
	next.how, next.committed, next.inherited = Squashed, tree, p.work.after(applied).inherited
	switch {
	case p.options.Squash:
	case p.onBase:
		next.how, next.inherited = Merged, p.work.inherited
		commit.Parents = append(commit.Parents, tip.hash)
	default:
		replayed, err := p.replay(ctx, p.work.after(applied))
		if err == nil && replayed.committed == tree || err != nil && !isConflict(err) {
			return replayed, err
		}
		// Only the sum of the commits applies cleanly, so it goes in as one.
	}
	next.head, err = p.repo.WriteCommit(commit)
	return next, err
}

// skipMerged leaves out the commits that the branch holds.
func (p *planner) skipMerged(ctx context.Context) error {
	common, err := p.repo.MergeBase(ctx, p.now.head, p.options.Head)
	p.work = p.work.above(common)
	return err
}

// skipReplayed leaves out the first commits as far as the branch has a replay of each: a commit
// with its message that makes its change. What the user has done to those lines since is theirs.
func (p *planner) skipReplayed(ctx context.Context) error {
	line, err := p.repo.Line(ctx, p.now.head, p.work.base.hash)
	if err != nil {
		return err
	}
	for _, hash := range line[max(0, len(line)-lookBack):] {
		own, err := p.repo.ReadCommit(hash)
		if err != nil {
			return err
		}
		if p.replayed == len(p.work.kept) || own.Message != p.work.kept[p.replayed].Message {
			continue
		}
		before, err := p.repo.TreeOf(firstParent(own))
		if err != nil {
			return err
		}
		rest := p.work.after(p.replayed)
		if tree, _ := p.merge(ctx, rest.base.Tree, before, rest.kept[0].Tree, nil); tree == own.Tree {
			p.replayed++
		}
	}
	return nil
}

// holds reports whether the first n commits of the work would change nothing in a tree.
func (p *planner) holds(ctx context.Context, tree git.Hash, n int) bool {
	same, _ := p.merge(ctx, p.work.base.Tree, tree, p.work.kept[n-1].Tree, nil) // after a conflict it gives no tree
	return same == tree
}

// addWork adds the work to a tree, and says how many of its first commits an earlier apply has put
// in already. Beyond the replayed ones, it always looks for an earlier run's, and for others only
// after a conflict.
func (p *planner) addWork(ctx context.Context, tree git.Hash) (result git.Hash, applied int, err error) {
	base, tip := p.work.base, p.work.tip()
	advice := fact.Of("resolve it by hand after `git merge {1}`", tip.hash.Short())
	if !p.onBase {
		advice = fact.Of("with your changes committed, resolve it by hand after `git cherry-pick {1}..{2}`",
			base.hash.Short(), tip.hash.Short())
	}
	if p.options.WayOut != nil {
		advice = fact.Of("{1}, or {2}", p.options.WayOut, advice)
	}
	applied = p.replayed
	if p.work.inherited > applied && p.holds(ctx, tree, p.work.inherited) {
		applied = p.work.inherited
	}
	result, err = p.merge(ctx, p.work.after(applied).base.Tree, tree, tip.Tree, advice)
	if !isConflict(err) {
		return result, applied, err
	}
	for n := len(p.work.kept) - 1; n > max(applied, len(p.work.kept)-lookBack) && ctx.Err() == nil; n-- {
		if p.holds(ctx, tree, n) {
			result, err = p.merge(ctx, p.work.after(n).base.Tree, tree, tip.Tree, advice)
			return result, n, err
		}
	}
	return "", applied, err
}

// replay repeats commits on top of HEAD, but for those that change nothing there.
func (p *planner) replay(ctx context.Context, w work) (destination, error) {
	next := destination{position: p.now, how: Replayed}
	for i, kept := range w.kept {
		tree, err := p.merge(ctx, w.after(i).base.Tree, next.committed, kept.Tree, nil)
		if err != nil {
			return next, err
		}
		if tree == next.committed {
			continue
		}
		next.committed = tree
		next.head, err = p.repo.WriteCommit(git.Commit{
			Tree: tree, Parents: parents(next.head), Message: kept.Message, Sign: true,
		})
		if err != nil {
			return next, err
		}
		next.commits++
		if i < w.inherited {
			next.inherited++
		}
	}
	return next, nil
}

// leftOut counts the commits below the work that the branch lacks, without a base of uncommitted changes.
func (p *planner) leftOut(ctx context.Context) (int, error) {
	below := p.work.base.hash
	if p.work.base.uncommitted() || p.work.base.Tree == git.EmptyTree {
		below = firstParent(p.work.base.Commit)
	}
	lacking, err := p.repo.Line(ctx, below, p.now.head)
	return len(lacking), err
}

func (p *planner) merge(ctx context.Context, base, ours, theirs git.Hash, advice *fact.Fact) (git.Hash, error) {
	tree, conflicts, err := p.repo.MergeTrees(ctx, base, ours, theirs)
	if slices.Contains(conflicts, p.options.Plan) {
		ticked, settled, ok := MergeTicks(p.repo, p.options.Plan, ours, theirs)
		if !ok {
			ticked = ours
			settled, ok = leaveOutTicks(p.repo, p.options.Plan, base, ours, theirs)
		}
		if ok {
			tree, conflicts, err = p.repo.MergeTrees(ctx, base, ticked, settled)
		}
	}
	if len(conflicts) > 0 {
		return "", &ConflictError{conflicts, advice}
	}
	return tree, err
}

func isConflict(err error) bool {
	_, ok := errors.AsType[*ConflictError](err)
	return ok
}
