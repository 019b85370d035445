// Package learn learns skills and cognition from history, proves them, and publishes them when
// a person says so:
//
//	history ─┬▶ mine ────────────────┬▶ forge ─▶ evaluation ─▶ shadow ─┬▶ proposal branch ─▶ Approve ─▶ one commit
//	         └▶ reading ─┬▶ tasks ───┘                                 │
//	                     └▶ cognition ─────────────────────────────────┘
package learn

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// ErrAgentTurn refuses a decision that was asked for from inside a turn or a check that autosure runs.
var ErrAgentTurn = fact.Error("only a person can decide on a proposal, and this command runs inside an agent's turn; " +
	"run it in your own terminal")

// RequirePerson gives ErrAgentTurn unless a person could have given the command.
func RequirePerson() error {
	if os.Getenv("AUTOSURE_RUN") != "" || process.Supervised() {
		return ErrAgentTurn
	}
	return nil
}

// begin admits a person to the lock.
func begin(ctx context.Context, project *state.Project) (unlock func(), err error) {
	if err := RequirePerson(); err != nil {
		return nil, err
	}
	return lock(ctx, project)
}

// Find gives the proposal that a person named by its id, or by a start of it that only one has.
func Find(project *state.Project, typed string) (state.Proposal, error) {
	all, err := List(project)
	if err != nil {
		return state.Proposal{}, err
	}
	id := strings.TrimPrefix(strings.TrimSpace(text.Fold(typed)), state.ProposalBranch(""))
	var ids []string
	var found state.Proposal
	for _, p := range all {
		if p.ID == id {
			return p, nil
		} else if id != "" && strings.HasPrefix(p.ID, id) {
			found, ids = p, append(ids, p.ID)
		}
	}
	switch len(ids) {
	case 0:
		return found, fault.Usage("there is no proposal {1}; `autosure proposals` lists them",
			fact.Quoted(text.Line(typed, 80)))
	case 1:
		return found, nil
	}
	return found, fault.Usage("{1} could mean any of {2}; give the whole id", fact.Quoted(id), ids)
}

// List gives every proposal as it stands on the checkout's branch, newest first.
func List(project *state.Project) ([]state.Proposal, error) {
	view, err := project.Journal.View()
	if err != nil {
		return nil, err
	}
	proposals, err := view.Proposals()
	if err != nil {
		return nil, err
	}
	return OnBranch(project.Repo, proposals)
}

// Approve publishes a proposal as one commit on the checkout's branch, and says what it did.
func Approve(ctx context.Context, project *state.Project, id string) (*fact.Fact, error) {
	unlock, err := begin(ctx, project)
	if err != nil {
		return nil, err
	}
	defer unlock()
	p, err := Find(project, id)
	if err != nil {
		return nil, err
	}
	if p.State == state.ProposalRejected || p.RolledBack != nil {
		return nil, fact.Error("{1} was {2}; to have it after all, name the skill to `autosure propose --ask`, "+
			"or write the line yourself", p.ID, fact.Word(Standing(p)))
	}
	c, err := openBranch(ctx, project)
	if err != nil {
		return nil, err
	}
	held, err := registry.Holds(project.Repo, c.Tree, p)
	switch {
	case err != nil:
		return nil, err
	case held && p.Decided != nil:
		return fact.Of("{1} is applied already; nothing changed.", p.ID), nil
	case held:
		err := record(project, p.ID, state.EventApproval, state.Decided{Commit: string(c.Head)})
		return fact.Of("{1} was merged already, and is now marked applied.", p.ID), err
	}
	tree, err := registry.Stage(project.Repo, c.Tree, p)
	if err != nil {
		return nil, err
	}
	event := state.Event{Kind: state.EventApproval, Subject: Title(p), Body: p.Reason}
	commit, err := c.commit(ctx, tree, event, p.ID, packageDirs(p.Folders, p.Name))
	if err != nil {
		return nil, err
	}
	return fact.Of("Applied {1} as commit {2}. To take it back: autosure rollback {3}",
		p.ID, commit.Short(), p.Name), nil
}

// Reject records a person's no. Nothing active changes.
func Reject(ctx context.Context, project *state.Project, id, reason string) (*fact.Fact, error) {
	unlock, err := begin(ctx, project)
	if err != nil {
		return nil, err
	}
	defer unlock()
	p, err := Find(project, id)
	switch {
	case err != nil:
		return nil, err
	case p.State == state.ProposalApplied:
		return nil, fact.Of("{1} is applied; to take it back, run `autosure rollback {2}`", p.ID, p.Name).Err()
	case p.State == state.ProposalRejected:
		return fact.Of("{1} is rejected already; nothing changed.", p.ID), nil
	}
	decided := state.Decided{Reason: state.Brief(reason, 1000)}
	if err := record(project, p.ID, state.EventRejection, decided); err != nil {
		return nil, err
	}
	return fact.Of("Rejected {1}. It will not be proposed again without new evidence.", p.ID), nil
}

// record writes a decision in the journal, once. It replaces an earlier one that the branch no longer bears out.
func record(project *state.Project, id string, kind state.EventKind, decided state.Decided) error {
	decided.By = cmp.Or(project.Repo.Config("user.name"), os.Getenv("USER"), "unknown")
	decided.At = time.Now().UTC().Truncate(time.Second)
	isNew := func(earlier *state.Decided) bool { return earlier == nil || earlier.Commit != decided.Commit }
	return project.Journal.Append(func(tx *state.Tx) error {
		p, err := tx.Proposal(id)
		event := state.Event{Kind: kind, Body: decided.Reason}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil // a skill can come from a clone whose journal this one has not fetched
		case err != nil:
			return err
		case kind == state.EventRollback && isNew(p.RolledBack):
			p.State, p.RolledBack, event.Subject = state.ProposalApplied, &decided, "Roll back "+id
		case kind == state.EventApproval && isNew(p.Decided):
			p.State, p.Decided, event.Subject = state.ProposalApplied, &decided, "Approve "+id
		case kind == state.EventRejection && p.State != state.ProposalRejected:
			p.State, p.Decided, event.Subject = state.ProposalRejected, &decided, "Reject "+id
		default:
			return nil
		}
		tx.PutProposal(p)
		return tx.Record(event)
	})
}

func packageDirs(folders []string, name string) []string {
	dirs := slices.Clone(folders)
	for i, folder := range dirs {
		dirs[i] = path.Join(folder, name)
	}
	return dirs
}
