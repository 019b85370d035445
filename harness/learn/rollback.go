package learn

import (
	"context"
	"fmt"
	"strings"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// Rollback restores a skill's previous version, or takes back a cognition proposal, in a new commit.
// It takes the skill's name or the proposal's id.
func Rollback(ctx context.Context, project *state.Project, typed string) (string, error) {
	unlock, err := begin(ctx, project)
	if err != nil {
		return "", err
	}
	defer unlock()
	c, err := openBranch(ctx, project)
	if err != nil {
		return "", err
	}
	name := strings.TrimSpace(text.Fold(typed))
	if statement, err := registry.ReadStatement(c.Repo, c.Tree, name); err != nil {
		return "", err
	} else if statement.Active {
		return c.rollBackStatement(ctx, statement)
	}
	entries, err := registry.List(c.Repo, c.Tree)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		current, active := entry.Current()
		if active && (entry.Name == name || current.Proposal == name) {
			return c.rollBackSkill(ctx, entry, current)
		}
	}
	p, err := Find(project, name)
	if err == nil && p.ID == name && Standing(p) == string(state.ProposalApplied) {
		return "", fault.Usage("{1} was applied, but is not what is active on this branch; "+
			"pull the branch that has it, or roll back the newer version first", p.ID)
	}
	return "", fault.Usage("nothing called {1} is active on this branch; switch to or pull the branch that has it, "+
		"or give a skill's name or an applied id from `autosure proposals`", fact.Quoted(text.Line(typed, 80)))
}

func (c userBranch) rollBackSkill(ctx context.Context, entry registry.Entry, current registry.Version) (string, error) {
	tree, err := entry.RollBack(c.Repo, c.Tree)
	if err != nil {
		return "", err
	}
	done, proposal := fmt.Sprintf("%s is back at version %d", entry.Name, current.Previous), current.Proposal
	if current.Previous == 0 {
		done = entry.Name + " had no earlier version, and is removed"
	}
	if current.Edited {
		proposal = "" // only a person's edit goes; the proposal under it stands
	}
	event := state.Event{Kind: state.EventRollback, Subject: "Roll back the skill " + entry.Name, Body: done + "."}
	commit, err := c.commit(ctx, tree, event, proposal, packageDirs(entry.Folders, entry.Name))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s, as commit %s.", done, commit.Short()), nil
}

func (c userBranch) rollBackStatement(ctx context.Context, statement registry.Statement) (string, error) {
	tree, removed, err := statement.RollBack(c.Repo, c.Tree)
	if err != nil {
		return "", err
	}
	event := state.Event{Kind: state.EventRollback, Subject: "Take a line back out of " + statement.Document}
	commit, err := c.commit(ctx, tree, event, statement.Proposal, nil)
	switch {
	case err != nil:
		return "", err
	case !removed:
		return fmt.Sprintf("Retired %s as commit %s. %s has no line as autosure wrote it, so it is unchanged.",
			statement.Proposal, commit.Short(), statement.Document), nil
	}
	return fmt.Sprintf("Took %s back out of %s, as commit %s.",
		statement.Proposal, statement.Document, commit.Short()), nil
}
