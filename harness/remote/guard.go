package remote

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
)

const (
	maxFindings = 10
	// minCommitPrefix is the shortest start of a hash that names a commit to --allow-secret.
	minCommitPrefix = 7
)

// finding is a place in an outgoing commit that seems to hold a secret.
type finding struct {
	commit git.Hash
	place  *fact.Fact
	rule   string
}

// guard looks at every commit that the updates would publish, and not only at their tips: a secret
// that a later commit removes is published all the same.
func (l *link) guard(ctx context.Context, updates []git.RefUpdate) error {
	outgoing, err := l.outgoing(ctx, updates...)
	if err != nil || len(outgoing) == 0 {
		return err
	}
	if err := l.refuseUncommitted(outgoing); err != nil {
		return err
	}
	found, err := l.findSecrets(ctx, outgoing)
	if err != nil || len(found) == 0 {
		return err
	}
	var list *fact.Fact
	for _, f := range found[:min(len(found), maxFindings)] {
		list = fact.Lines(list, fact.Of("  {1}  {2}  ({3})", f.commit.Short(), f.place, f.rule))
	}
	return fact.Error("nothing was pushed, because these commits seem to hold a secret:\n{1}\nIf it is one, "+
		"replace that secret; `autosure pr --squash` publishes only the final files. If it is none, "+
		"add --allow-secret with the path or commit", list)
}

// outgoing lists, oldest first, the commits that the updates would publish.
func (l *link) outgoing(ctx context.Context, updates ...git.RefUpdate) ([]git.Hash, error) {
	var tips []git.Hash
	for _, u := range updates {
		if u.New != "" && u.New != u.Old {
			tips = append(tips, u.New)
		}
	}
	if len(tips) == 0 {
		return nil, nil
	}
	return l.unpublished(ctx, tips...)
}

// unpublished lists the commits below tips that neither the remote nor its upstream has.
func (l *link) unpublished(ctx context.Context, tips ...git.Hash) ([]git.Hash, error) {
	commits, err := l.remote.Outgoing(ctx, tips...)
	if err != nil || l.upstream == l {
		return commits, err
	}
	others, err := l.upstream.remote.Outgoing(ctx, tips...)
	lacked := map[git.Hash]bool{}
	for _, commit := range others {
		lacked[commit] = true
	}
	return slices.DeleteFunc(commits, func(commit git.Hash) bool { return !lacked[commit] }), err
}

// refuseUncommitted checks the bases of all runs, because one run can start from another's branch.
func (l *link) refuseUncommitted(outgoing []git.Hash) error {
	if l.IncludeUncommitted {
		return nil
	}
	view, err := l.Journal.View()
	if err != nil {
		return err
	}
	runs, err := view.Runs(true)
	for _, run := range runs {
		// After a rebase, the attempts still descend from where the run began.
		start, files := run.Start(), run.Uncommitted+run.OriginUncommitted
		if files > 0 && slices.Contains(outgoing, start) {
			return fault.Usage("nothing was pushed: run {1} began from your uncommitted changes to {2}, "+
				"and this would publish them.\nSee them with `git show {3}`. To publish them too, "+
				"add --include-uncommitted", run.ID, state.FilesOf(files), start.Short())
		}
	}
	return err
}

// findSecrets gives a finding for each file and message of commits that seems to hold a secret.
func (l *link) findSecrets(ctx context.Context, commits []git.Hash) (found []finding, err error) {
	if err := l.Home.RecallCopied(); err != nil { // another process may have copied more since this one began
		return nil, err
	}
	var last git.Addition
	err = l.Repo.Additions(ctx, commits, func(added git.Addition) {
		if added.Commit == last.Commit && added.Path == last.Path || l.allowed(added) {
			return
		}
		find := redact.FindAll
		if added.Path == "" || strings.HasPrefix(added.Path, state.Folder) {
			find = redact.Find // autosure's records and trailers are redacted, and have random ids of their own
		}
		// Without its zero bytes, UTF-16 text reads as ASCII.
		secrets := find(strings.ReplaceAll(added.Text, "\x00", ""))
		if len(secrets) > 0 && !l.mergedIn(added) {
			last = added
			place := cmp.Or(fact.Text(state.Brief(added.Path, 200)), fact.Of("the commit's message"))
			found = append(found, finding{added.Commit, place, secrets[0].Rule})
		}
	})
	return found, err
}

// mergedIn reports whether a merge has a file just as its other side has it. That side is public, or is scanned too.
func (l *link) mergedIn(added git.Addition) bool {
	merge, err := l.Repo.ReadCommit(added.Commit)
	if err != nil || len(merge.Parents) != 2 || added.Path == "" {
		return false
	}
	other, err := l.Repo.TreeOf(merge.Parents[1])
	if err != nil {
		return false
	}
	theirs, theirErr := l.Repo.Lookup(other, added.Path)
	merged, mergedErr := l.Repo.Lookup(merge.Tree, added.Path)
	return theirErr == nil && mergedErr == nil && theirs == merged
}

func (l *link) allowed(added git.Addition) bool {
	return slices.ContainsFunc(l.AllowSecrets, func(pattern string) bool {
		return len(pattern) >= minCommitPrefix && strings.HasPrefix(string(added.Commit), pattern) ||
			added.Path != "" && (pattern == added.Path || doublestar.MatchUnvalidated(pattern, added.Path))
	})
}
