package learn

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/learn/shadow"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// Audit compares the registry with the published skills. It gives how many are active, and a
// sentence for each one whose files are not those that were tested.
func Audit(project *state.Project) (skills int, problems []string, err error) {
	return registry.Audit(project.Repo.Root)
}

// Validate runs Evaluation and Shadow on a person's committed edit of a skill. If it passes, a new
// commit makes it the active version, in all of the skill's folders.
func Validate(ctx context.Context, project *state.Project, typed string) (string, error) {
	unlock, err := begin(ctx, project)
	if err != nil {
		return "", err
	}
	defer unlock()
	c, err := openBranch(ctx, project)
	if err != nil {
		return "", err
	}
	entry, err := registry.Read(c.Repo, c.Tree, strings.TrimSpace(text.Fold(typed)))
	if err != nil {
		return "", err
	}
	version, active := entry.Current()
	if !active {
		return "", fault.Usage("no skill called {1} is active on this branch; {2} lists them",
			fact.Quoted(text.Line(typed, 80)), registry.Dir)
	}
	pkg, err := c.edited(ctx, entry, version)
	if err != nil {
		return "", err
	} else if pkg == nil {
		return entry.Name + " is as it was tested; nothing changed.", nil
	}
	version.Evaluation, version.Shadow, err = c.retest(ctx, entry.Name, version.Proposal, pkg)
	if err != nil {
		return "", err
	}
	version.Edited = true
	tree, err := entry.Add(c.Repo, c.Tree, version, pkg, entry.Folders)
	if err != nil {
		return "", err
	}
	results := fmt.Sprintf("Evaluation %.2f, Shadow %d of %d.", version.Evaluation.Score, version.Shadow.Passed,
		version.Shadow.Total)
	event := state.Event{Kind: state.EventApproval, Subject: "Validate the edited skill " + entry.Name, Body: results}
	commit, err := c.commit(ctx, tree, event, "", packageDirs(entry.Folders, entry.Name))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf(
		"%s The edit of %s is now the active version, as commit %s.", results, entry.Name, commit.Short(),
	), nil
}

// edited gives the one committed copy of a skill that differs from what was tested, and nil if none does.
func (c userBranch) edited(
	ctx context.Context, entry registry.Entry, tested registry.Version,
) (edit registry.Package, err error) {
	dirs := packageDirs(entry.Folders, entry.Name)
	if overlap, err := c.Repo.UncommittedIn(ctx, dirs); err != nil {
		return nil, err
	} else if len(overlap) > 0 {
		return nil, fact.Error("only a commit can be validated; commit {1} first", strings.Join(overlap, ", "))
	}
	for _, dir := range dirs {
		pkg, err := registry.ReadPackage(c.Repo, c.Tree, dir)
		switch {
		case err != nil:
			return nil, err
		case pkg.Hash() == tested.Hash:
		case edit != nil && pkg.Hash() != edit.Hash():
			return nil, fact.Error("the copies in {1} were edited in different ways; make them the same and commit",
				dirs)
		default:
			edit = pkg
		}
	}
	return edit, nil
}

func (c userBranch) retest(
	ctx context.Context, name, proposal string, pkg registry.Package,
) (state.Evaluation, state.Shadow, error) {
	suite, found, err := shadow.Load(c.Repo, proposal)
	if err == nil && !found {
		err = fact.Error("the cases of {1} quote private history and stay in the clone that proposed it; "+
			"run this command there", name)
	}
	if err != nil {
		return state.Evaluation{}, state.Shadow{}, err
	}
	cfg, err := c.Config()
	if err != nil {
		return state.Evaluation{}, state.Shadow{}, err
	}
	cfg.SkillGeneration.Model = cmp.Or(os.Getenv("SATELLITE_LLM_MODEL"), cfg.SkillGeneration.Model)
	tester, err := newTester(c.Project, cfg, c.Head, "validate")
	if err != nil {
		return state.Evaluation{}, state.Shadow{}, err
	}
	defer shadow.Discard(tester.sandbox.Scratch)
	t, err := tester.try(ctx, suite, pkg)
	if err == nil && !t.shadow.Clean() {
		err = fact.Error("the edit of {1} does not pass; fix it, commit, and validate again:\n{2}",
			name, strings.Join(t.feedback, "\n")) //fact:verbatim only the terminal can validate
	}
	return t.evaluation, t.shadow, err
}
