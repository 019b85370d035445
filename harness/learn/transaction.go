package learn

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

const (
	proposalTrailer = "Autosure-Proposal: "
	lockPatience    = time.Minute
)

// Recover finishes a change to the checkout that was cut short, such as an approval or a rollback.
func Recover(ctx context.Context, project *state.Project) error {
	_, err := checkout.Finish(ctx, project, Recorder(project))
	return err
}

// Recorder writes in the journal the decision, if any, that a commit on the user's branch carries out.
func Recorder(project *state.Project) checkout.Recorder {
	return func(hash git.Hash) error {
		commit, err := project.Repo.ReadCommit(hash)
		if err != nil {
			return err
		}
		lines := strings.Split(strings.TrimSpace(commit.Message), "\n")
		id, ok := strings.CutPrefix(lines[len(lines)-1], proposalTrailer)
		if !ok {
			return nil
		}
		return record(project, id, state.ParseEvent(commit.Message).Kind, state.Decided{Commit: string(hash)})
	}
}

// lock takes the one lock of all decisions, and finishes what its last holder left.
func lock(ctx context.Context, project *state.Project) (unlock func(), err error) {
	file := flock.New(filepath.Join(project.Repo.CommonDir, "autosure-approval.flock"))
	patience, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	if _, err := file.TryLockContext(patience, 20*time.Millisecond); err != nil {
		return nil, fact.Error("another approval holds {1}; try again when it has ended: {2}", file.Path(), err)
	}
	unlock = func() { _ = file.Unlock() }
	if err := Recover(ctx, project); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// userBranch is the branch on which a decision is carried out.
type userBranch struct {
	*state.Project
	checkout.Branch
}

func openBranch(ctx context.Context, project *state.Project) (userBranch, error) {
	branch, err := checkout.OpenBranch(ctx, project.Repo)
	return userBranch{project, branch}, err
}

// commit makes tree the branch's next commit, unless uncommitted work is in its way or in one of the folders.
func (c userBranch) commit(
	ctx context.Context, tree git.Hash, event state.Event, proposal string, folders []string,
) (git.Hash, error) {
	uncommitted, err := c.Repo.UncommittedIn(ctx, folders)
	if err != nil {
		return "", err
	}
	if len(uncommitted) > 0 {
		return "", &checkout.InTheWayError{Paths: uncommitted}
	}
	return c.Commit(ctx, checkout.Commit{
		Tree: tree, Message: message(event, proposal),
		Reflog: "autosure: " + string(event.Kind), Record: Recorder(c.Project),
	})
}

func message(event state.Event, proposal string) string {
	if proposal == "" {
		return event.Message()
	}
	return event.Message() + proposalTrailer + proposal + "\n"
}
