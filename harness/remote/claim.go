package remote

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

const claimPrefix = sharedPrefix + "claims/"

// errClaimed says that the run's claim is another job's.
var errClaimed = fact.Error("another job has the run")

// claim is a job's right to work on a run until it expires. It is the message of an empty commit,
// and its ref moves only by compare-and-set, so two jobs never both get it.
type claim struct {
	job     string
	expires time.Time
}

func (c claim) live() bool { return time.Now().Before(c.expires) }

func (c claim) String() string {
	return fmt.Sprintf("claimed by %s until %s", c.job, c.expires.Local().Format("2006-01-02 15:04:05 MST"))
}

// claimOn reads a run's claim as last fetched. One that is missing or unreadable has expired.
func (l *link) claimOn(id state.ID) claim {
	commit, err := l.Repo.ReadCommit(l.refs[claimPrefix+string(id)])
	if err != nil {
		return claim{}
	}
	job, until, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(commit.Message), "Claimed by "), " until ")
	expires, _ := time.Parse(time.RFC3339Nano, until)
	return claim{text.Line(job, 80), expires}
}

func (l *link) planClaim(id state.ID, c claim) (git.RefUpdate, error) {
	commit, err := l.Repo.WriteCommit(git.Commit{
		Message: "Claimed by " + c.job + " until " + c.expires.UTC().Format(time.RFC3339Nano),
	})
	return l.update(claimPrefix+string(id), commit), err
}

// take claims a run for a job, unless a claim on it is live.
func (l *link) take(ctx context.Context, id state.ID, job string, lease time.Duration) (mine claim, err error) {
	err = l.push(ctx, func() ([]git.RefUpdate, error) {
		if other := l.claimOn(id); other.live() {
			return nil, fact.Error("{1}: {2} is {3}", errClaimed, id, other)
		}
		mine = claim{job, time.Now().Add(lease)}
		update, err := l.planClaim(id, mine)
		return []git.RefUpdate{update}, err
	})
	return mine, err
}

// extend renews a job's claim, or gives it up if it has no expiry, in one atomic push with what
// plan adds. So a job that has lost its claim can push nothing.
func (l *link) extend(ctx context.Context, id state.ID, mine claim, plan func() ([]git.RefUpdate, error)) error {
	if err := l.fetch(ctx); err != nil {
		return err
	}
	return l.push(ctx, func() (updates []git.RefUpdate, err error) {
		if l.claimOn(id).job != mine.job {
			return nil, fact.Error("{1}: this job's claim on {2} has lapsed", errClaimed, id)
		}
		if plan != nil {
			updates, err = plan()
			if err != nil {
				return nil, err
			}
		}
		update := l.update(claimPrefix+string(id), "")
		if !mine.expires.IsZero() {
			update, err = l.planClaim(id, mine)
		}
		return append(updates, update), err
	})
}

func (l *link) sayClaims() {
	for _, ref := range slices.Sorted(maps.Keys(l.refs)) {
		if id, ok := strings.CutPrefix(ref, claimPrefix); ok {
			if c := l.claimOn(state.ID(id)); c.live() {
				l.say(fact.Of("Run {1} is {2}. If you resume it here meanwhile, it becomes two runs.", id, c))
			}
		}
	}
}
