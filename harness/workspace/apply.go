package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// ApplyOptions names a run's kept work.
type ApplyOptions struct {
	Base, Head      git.Hash
	BaseUncommitted bool // Base is the commit that Base made of the checkout's uncommitted changes
	Squash          bool
	Message         string // for a squash or merge commit
}

// How says in which way Apply brought the work in.
type How string

// The ways of applying.
const (
	AlreadyApplied How = "already_applied"
	FastForward    How = "fast_forward"
	Merged         How = "merged"
	Replayed       How = "replayed" // as new commits, because the branch does not hold the run's base
	Squashed       How = "squashed"
	FilesOnly      How = "files_only" // left uncommitted, because the work cannot be told apart from the user's own edits
)

// Applied says what Apply did.
type Applied struct {
	How     How
	Branch  string   // "" with a detached HEAD
	Commit  git.Hash // HEAD afterwards
	Commits int      // the kept commits brought in
	Files   []string // the files changed in the checkout
}

// String says it in a sentence.
func (a Applied) String() string {
	branch, commits, files := cmp.Or(a.Branch, "HEAD"), state.Count(a.Commits, "commit"), state.Count(len(a.Files), "file")
	switch a.How {
	case FastForward:
		return fmt.Sprintf("Fast-forwarded %s by %s to %s; %s changed.", branch, commits, a.Commit.Short(), files)
	case Merged:
		return fmt.Sprintf("Merged %s into %s as %s; %s changed.", commits, branch, a.Commit.Short(), files)
	case Replayed:
		return fmt.Sprintf("Replayed %s onto %s, now at %s; %s changed.", commits, branch, a.Commit.Short(), files)
	case Squashed:
		return fmt.Sprintf("Committed the work to %s as %s; %s changed.", branch, a.Commit.Short(), files)
	case FilesOnly:
		return fmt.Sprintf("Changed %s and committed nothing, because the work builds on your uncommitted changes. Review it with `git diff`.", files)
	}
	return "The checkout already has this work; nothing changed."
}

// ConflictError reports paths where the work and the checkout disagree. Nothing was changed.
type ConflictError struct {
	Paths []string
	next  string
}

func (e *ConflictError) Error() string {
	shown := fmt.Sprintf("%q", e.Paths[:min(len(e.Paths), 10)])
	if len(e.Paths) > 10 {
		shown += fmt.Sprintf(" and %d more", len(e.Paths)-10)
	}
	return fmt.Sprintf("nothing was changed: the work conflicts with the checkout in %s; %s", strings.NewReplacer("[", "", "]", "").Replace(shown), e.next)
}

// Apply brings kept work into the checkout. It works out the commits, index and files in memory
// first, so that a conflict changes nothing. Uncommitted changes stay uncommitted.
func Apply(ctx context.Context, repo *git.Repo, o ApplyOptions) (Applied, error) {
	repo.Refresh()
	if operation := repo.Unfinished(); operation != "" {
		return Applied{}, fmt.Errorf("nothing was changed: the checkout is in the middle of a %s; finish or abort it, then apply again", operation)
	}
	lock := applyLock(repo)
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return Applied{}, fmt.Errorf("nothing was changed: check that %s is writable, then apply again: %w", repo.GitDir, err)
	}
	defer lock.Close()
	if _, err := finishApply(ctx, repo); err != nil {
		return Applied{}, err
	}
	branch, err := repo.Branch(ctx)
	if err != nil {
		return Applied{}, err
	}
	shadow, now, done, err := locate(ctx, repo)
	if err != nil {
		return Applied{}, err
	}
	defer done()
	a := &applier{ctx: ctx, repo: repo, ApplyOptions: o, now: now}
	next, how, err := a.plan()
	if err != nil {
		return Applied{}, err
	}
	applied := Applied{How: AlreadyApplied, Branch: strings.TrimPrefix(branch, "refs/heads/"), Commit: next.head}
	if next == a.now {
		return applied, nil
	}
	if strings.HasPrefix(applied.Branch, "autosure/") {
		return Applied{}, fmt.Errorf("nothing was changed: %s is autosure's own branch; switch to one of yours, then apply again", applied.Branch)
	}
	applied.How, applied.Commits = how, cmp.Or(a.replayed, len(a.kept))
	if applied.Files, err = a.clearWay(next.files); err == nil {
		err = a.move(shadow, &intent{repo, branch, now, next})
	}
	return applied, err
}

// locate reads where the checkout stands, through a copy of its index that done removes.
func locate(ctx context.Context, repo *git.Repo) (shadow *git.Shadow, now position, done func(), err error) {
	if now.head, now.committed, err = headAndTree(repo); err != nil {
		return nil, now, nil, err
	}
	if shadow, done, err = scratchShadow(repo, "", now.committed); err != nil {
		return nil, now, nil, err
	}
	if now.staged, err = shadow.Staged(ctx); err != nil {
		err = fmt.Errorf("nothing was changed: cannot read the index; resolve what `git status` shows, then apply again: %w", err)
	} else {
		var survey git.Survey
		if survey, err = shadow.Survey(ctx); err == nil {
			now.files, err = shadow.Files(ctx, survey.Untracked)
		}
	}
	if err != nil {
		done()
	}
	return shadow, now, done, err
}

// clearWay gives the files that will change. It refuses if one would replace something that
// no tree holds, such as an ignored file, which git would overwrite without a word.
func (a *applier) clearWay(files git.Hash) (paths []string, err error) {
	changes, err := a.repo.DiffTrees(a.now.files, files)
	known := pathSet{}
	for _, c := range changes {
		paths, known[c.Path] = append(paths, c.Path), known[c.Path] || c.Old != ""
	}
	blocked := pathSet{}
	for _, c := range changes {
		if c.Old != "" || c.NewMode == git.ModeSubmodule {
			continue
		}
		top := c.Path
		for dir := path.Dir(c.Path); dir != "."; dir = path.Dir(dir) {
			if info, err := os.Lstat(filepath.Join(a.repo.Root, dir)); err == nil && !info.IsDir() {
				top = dir
			}
		}
		_ = filepath.WalkDir(filepath.Join(a.repo.Root, top), func(found string, entry os.DirEntry, err error) error {
			if name, _ := filepath.Rel(a.repo.Root, found); err == nil && !entry.IsDir() && !known[name] {
				blocked[name] = true
			}
			return nil
		})
	}
	if len(blocked) > 0 {
		return nil, &ConflictError{blocked.sorted(), "git ignores these files and has no copy of them, so move them away and apply again"}
	}
	return paths, err
}

// move changes the files, the index and last the branch, and undoes the earlier steps if one fails.
// After a crash between them, FinishApply does the rest.
func (a *applier) move(shadow *git.Shadow, in *intent) error {
	if lock := filepath.Join(a.repo.GitDir, "index.lock"); exists(lock) {
		return fmt.Errorf("nothing was changed: git is at work in the checkout; let it finish, or delete %s if it crashed, then apply again", lock)
	}
	if err := in.store(); err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	now, next := in.from, in.to
	refused := func(err, undo error) error {
		if undo != nil {
			return fmt.Errorf("the work was only partly applied; fix what git reports, then apply again: %w", errors.Join(err, undo))
		}
		return fmt.Errorf("the work was not applied; fix what git reports, then apply again: %w", errors.Join(err, in.forget()))
	}
	if err := shadow.Switch(a.ctx, now.files, next.files); err != nil {
		// Git may have stopped halfway, as it does on a full disk.
		if finished, again := finishApply(a.ctx, a.repo); finished || again != nil {
			return again
		}
		return fmt.Errorf("the work was not applied; fix what git reports, then apply again: %w", err)
	}
	defer a.repo.RefreshIndex(context.WithoutCancel(a.ctx))
	if err := a.repo.SwitchIndex(a.ctx, now.staged, next.staged); err != nil {
		return refused(err, shadow.Switch(a.ctx, next.files, now.files))
	}
	if next.head != now.head {
		if err := a.repo.MoveHead(now.head, next.head, "autosure apply"); err != nil {
			return refused(err, errors.Join(shadow.Switch(a.ctx, next.files, now.files), a.repo.SwitchIndex(a.ctx, next.staged, now.staged)))
		}
	}
	return in.forget()
}
