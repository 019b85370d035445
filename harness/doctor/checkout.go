package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/learn"
	"github.com/autosure/autosure/harness/setup"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
)

func checkGit(ctx context.Context) Check {
	version, err := git.Version(ctx)
	if err != nil {
		return blocker("git", err.Error(), "Install git "+git.OldestVersion+" or newer")
	}
	return fine("git", version)
}

func (e *exam) checkRepository(ctx context.Context) Check {
	const name = "repository"
	if err := unix.Access(e.Repo.CommonDir, unix.W_OK); err != nil {
		return blocker(name, fmt.Sprintf("%s cannot be written: %v", e.Repo.CommonDir, err),
			"Run autosure in a clone that you own")
	}
	branch, err := e.Repo.Branch(ctx)
	if err = cmp.Or(err, e.Repo.CheckIndex(ctx)); err != nil {
		return blocker(name, err.Error(), "Repair the repository; start with: git fsck")
	}
	if branch == state.Branch {
		return blocker(name, "the journal's branch is checked out, so nothing can be recorded",
			"Go back to your own branch: git switch -")
	}
	if taken, _ := e.Repo.Ref("refs/heads/autosure"); taken != "" {
		return blocker(name, "a branch named autosure keeps git from making the branches below autosure/",
			"Rename it: git branch -m autosure NEW-NAME")
	}
	// Finishing it writes to the checkout, so it is no repair for the doctor to make.
	if unfinished, _ := checkout.Unfinished(e.Project); unfinished {
		return warning(name, "an apply, approval or rollback was cut short, and may be half done",
			"Finish it with: autosure status")
	}
	return fine(name, fmt.Sprintf("%s (SHA-1, refs in %s)",
		e.Repo.Root, cmp.Or(e.Repo.Config("extensions.refstorage"), "files")))
}

func (e *exam) checkConfig(context.Context) Check {
	const name = "config"
	switch invalid := e.cfg.Run.Validate(); {
	case e.configErr != nil:
		return blocker(name, e.configErr.Error(), "Correct the configuration: "+e.configErr.Error())
	case invalid != nil: // flags may still make up for it
		return warning(name, "a run with these defaults is refused: "+invalid.Error(),
			"Correct [run] in the configuration: "+invalid.Error())
	case len(e.cfg.Ignored) > 0:
		ignored := strings.Join(e.cfg.Ignored, ", ")
		return warning(name, fmt.Sprintf("%s sets %s, which a repository is not trusted to", config.RepoFile, ignored),
			fmt.Sprintf("Remove %s from %s; if you want that setting, put it in %s",
				ignored, config.RepoFile, config.UserFile()))
	case e.cfg.Run.Verify == "":
		return fine(name, fmt.Sprintf("%s mode; no default for --verify", e.cfg.Mode))
	}
	return fine(name, fmt.Sprintf("%s mode; rounds are verified with: %s", e.cfg.Mode, e.cfg.Run.Verify))
}

func (e *exam) checkPhrases(context.Context) Check {
	const name = "phrases"
	switch count, err := inbox.CountPhrases(e.Repo.Root); {
	case err != nil:
		return warning(name, inbox.PhraseFile+" "+err.Error(),
			"Make "+inbox.PhraseFile+" a plain UTF-8 file of short lines, or remove it")
	case count > 0:
		return fine(name, state.Count(count, "phrase")+" in "+inbox.PhraseFile)
	}
	return fine(name, "the built-in ones")
}

func (e *exam) checkSkill(context.Context) Check {
	const name = "skill"
	installed, current, err := setup.Skills(e.Repo.Root)
	if err != nil {
		return warning(name, err.Error(), "Install autosure again")
	} else if len(installed) == 0 {
		return fine(name, "not installed; autosure init --skill adds it")
	}
	var old, good []string
	for _, skill := range installed {
		switch {
		case skill.Version > current:
			return warning(name, fmt.Sprintf("%s has version %d, and this autosure knows version %d",
				skill.Folder, skill.Version, current), "Upgrade autosure")
		case skill.Version < current:
			old = append(old, skill.Folder+"/SKILL.md")
		case skill.Edited:
			good = append(good, skill.Folder+" (edited)")
		default:
			good = append(good, skill.Folder)
		}
	}
	if len(old) > 0 {
		return warning(name, fmt.Sprintf("older than version %d: %s", current, some(old)),
			fmt.Sprintf("Save any edits of your own, then: rm %s && autosure init --skill", strings.Join(old, " ")))
	}
	return fine(name, fmt.Sprintf("version %d in %s", current, strings.Join(good, " and ")))
}

func (e *exam) checkRegistry(context.Context) Check {
	const name = "registry"
	switch skills, problems, err := learn.Audit(e.Project); {
	case err != nil:
		return warning(name, err.Error(), "Restore it with: git restore "+state.Folder+"registry")
	case len(problems) > 0:
		_, step, _ := strings.Cut(problems[0], "; ")
		return warning(name, some(problems),
			"Bring the registry and its skills into line: "+cmp.Or(step, "see autosure audit"))
	case skills > 0:
		return fine(name, state.Count(skills, "published skill")+", as tested")
	}
	return fine(name, "no published skills")
}
