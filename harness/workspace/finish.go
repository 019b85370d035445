package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/autosure/autosure/state/git"
)

// intent is an apply that is about to change the checkout. A ref holds it until that is done, so
// that the next start can finish one which was cut short.
type intent struct {
	repo     *git.Repo
	branch   string
	from, to position
}

func intentRef(repo *git.Repo) string {
	return fmt.Sprintf("refs/autosure/applying/%.6x", sha256.Sum256([]byte(filepath.Base(repo.GitDir))))
}

func applyLock(repo *git.Repo) *flock.Flock {
	return flock.New(filepath.Join(repo.GitDir, "autosure-apply.flock"))
}

func (in *intent) trees() []*git.Hash {
	return []*git.Hash{&in.from.staged, &in.from.files, &in.to.staged, &in.to.files}
}

// store writes the intent as a commit. It has a parent for each tree, so that git gc keeps them.
func (in *intent) store() error {
	commit := git.Commit{Tree: in.to.files, Message: fmt.Sprintf("Apply in progress\n\n%s %s %s\n", in.branch, in.from.head, in.to.head)}
	for n, tree := range in.trees() {
		holder, err := in.repo.WriteCommit(git.Commit{Tree: *tree, Message: fmt.Sprintln("Tree", n)})
		if err != nil {
			return err
		}
		commit.Parents = append(commit.Parents, holder)
	}
	commit.Parents = append(commit.Parents, parents(in.to.head)...)
	hash, err := in.repo.WriteCommit(commit)
	if err != nil {
		return err
	}
	return in.repo.UpdateRefs(git.RefUpdate{Name: intentRef(in.repo), New: hash})
}

func loadIntent(repo *git.Repo, hash git.Hash) (*intent, error) {
	commit, err := repo.ReadCommit(hash)
	if err != nil {
		return nil, err
	}
	in := &intent{repo: repo}
	_, body, _ := strings.Cut(commit.Message, "\n\n")
	fields := strings.Split(strings.TrimSuffix(body, "\n"), " ")
	if len(fields) != 3 || len(commit.Parents) < len(in.trees()) {
		return nil, fmt.Errorf("%s does not describe an apply", hash.Short())
	}
	in.branch, in.from.head, in.to.head = fields[0], git.Hash(fields[1]), git.Hash(fields[2])
	for n, tree := range in.trees() {
		if *tree, err = repo.TreeOf(commit.Parents[n]); err != nil {
			return nil, err
		}
	}
	return in, nil
}

func (in *intent) forget() error {
	hash, err := in.repo.Ref(intentRef(in.repo))
	if err != nil {
		return err
	}
	return in.repo.UpdateRefs(git.RefUpdate{Name: intentRef(in.repo), Old: hash})
}

// FinishApply completes an Apply that was cut short, and reports whether that changed the checkout.
// When there is none, it only reads one ref.
func FinishApply(ctx context.Context, repo *git.Repo) (finished bool, err error) {
	if hash, err := repo.Ref(intentRef(repo)); err != nil || hash == "" {
		return false, err
	}
	lock := applyLock(repo)
	if held, err := lock.TryLock(); !held {
		return false, err // it is still going on
	}
	defer lock.Close()
	return finishApply(ctx, repo)
}

func finishApply(ctx context.Context, repo *git.Repo) (finished bool, err error) {
	hash, err := repo.Ref(intentRef(repo))
	if err != nil || hash == "" {
		return false, err
	}
	in, err := loadIntent(repo, hash)
	if err == nil {
		finished, err = in.finish(ctx)
	}
	if err != nil {
		return false, fmt.Errorf("an apply was cut short and cannot be finished: %w; once that is fixed, any autosure command finishes it, "+
			"or give it up with `git update-ref -d %s`", err, intentRef(repo))
	}
	return finished, in.forget()
}

// finish does what is left, unless nothing had changed yet or a person has moved the branch on.
func (in *intent) finish(ctx context.Context) (bool, error) {
	branch, err := in.repo.Branch(ctx)
	if err != nil || branch != in.branch || in.repo.Unfinished() != "" {
		return false, err
	}
	shadow, now, done, err := locate(ctx, in.repo)
	if err != nil {
		return false, err
	}
	defer done()
	if now.head != in.from.head {
		return false, nil
	}
	next := position{head: in.to.head}
	var begun [2]bool
	if next.files, begun[0], err = in.rest(in.from.files, in.to.files, now.files, in.repo.Torn); err != nil {
		return false, err
	}
	if next.staged, begun[1], err = in.rest(in.from.staged, in.to.staged, now.staged, func(git.Change) bool { return false }); err != nil || !slices.Contains(begun[:], true) {
		return false, err
	}
	if err := shadow.Switch(ctx, now.files, next.files); err != nil {
		return false, err
	}
	defer in.repo.RefreshIndex(context.WithoutCancel(ctx))
	if err := in.repo.SwitchIndex(ctx, now.staged, next.staged); err != nil || next.head == now.head {
		return true, err
	}
	return true, in.repo.MoveHead(now.head, next.head, "autosure apply")
}

// rest makes in now those changes between two trees that it lacks, and reports whether it had any,
// whole or torn. A path that a person has changed since stays theirs.
func (in *intent) rest(from, to, now git.Hash, torn func(git.Change) bool) (result git.Hash, begun bool, err error) {
	changes, err := in.repo.DiffTrees(from, to)
	if err != nil {
		return "", false, err
	}
	var left []git.Change
	for _, change := range changes {
		entry, err := in.repo.Lookup(now, change.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", false, err
		}
		if entry.Mode == git.ModeDir {
			entry = git.Entry{}
		}
		switch {
		case entry.Hash == change.Old && entry.Mode == change.OldMode:
			left = append(left, change)
		case entry.Hash == change.New:
			begun = true
		case entry.Hash == "" || torn(change): // git removes a file, and then writes the new one
			left, begun = append(left, change), true
		}
	}
	result, err = in.repo.EditTree(now, git.Edits(left))
	return result, begun, err
}
