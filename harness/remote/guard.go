package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
)

const maxFindings = 10

// guard looks at every commit that the updates would publish, and not only at their tips: a secret
// that a later commit removes is published all the same.
func (l *link) guard(ctx context.Context, updates []git.RefUpdate) error {
	var tips []git.Hash
	for _, u := range updates {
		if u.New != "" && u.New != u.Old {
			tips = append(tips, u.New)
		}
	}
	if len(tips) == 0 {
		return nil
	}
	outgoing, err := l.remote.Outgoing(ctx, tips...)
	if err != nil {
		return err
	}
	if err := l.refuseUncommitted(outgoing); err != nil {
		return err
	}
	return l.refuseSecrets(ctx, outgoing)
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
		if run.Uncommitted > 0 && slices.Contains(outgoing, run.Base) {
			return fault.Usage(fmt.Sprintf("nothing was pushed: run %s began from your uncommitted changes to %s, and this would publish them.\n"+
				"See them with `git show %s`. To publish them too, add --include-uncommitted", run.ID, state.Count(run.Uncommitted, "file"), run.Base.Short()))
		}
	}
	return err
}

func (l *link) refuseSecrets(ctx context.Context, outgoing []git.Hash) error {
	if err := l.Home.RecallCopied(); err != nil { // another process may have copied more since this one began
		return err
	}
	var found []string
	err := l.Repo.Additions(ctx, outgoing, func(added git.Addition) {
		if len(found) == maxFindings || l.allowed(added) {
			return
		}
		// Without its zero bytes, UTF-16 text reads as ASCII.
		if secrets := redact.Find(strings.ReplaceAll(added.Text, "\x00", "")); len(secrets) > 0 {
			found = append(found, fmt.Sprintf("  %s  %s  (%s)", added.Commit.Short(), state.Brief(cmp.Or(added.Path, "the commit's message"), 200), secrets[0].Rule))
		}
	})
	if err != nil || len(found) == 0 {
		return err
	}
	return fmt.Errorf("nothing was pushed, because these commits seem to hold a secret:\n%s\n"+
		"If it is one, replace that secret; `autosure pr --squash` publishes only the final files. If it is none, add --allow-secret with the path or commit",
		strings.Join(found, "\n"))
}

func (l *link) allowed(added git.Addition) bool {
	return slices.ContainsFunc(l.AllowSecrets, func(pattern string) bool {
		return len(pattern) >= 7 && strings.HasPrefix(string(added.Commit), pattern) ||
			added.Path != "" && (pattern == added.Path || doublestar.MatchUnvalidated(pattern, added.Path))
	})
}
