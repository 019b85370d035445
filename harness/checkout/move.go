package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// Every change to the user's checkout is a move, and is written in this order:
//
//  1. a ref records the move as an intent;
//  2. the files change;
//  3. the index changes, all at once;
//  4. the branch moves;
//  5. the caller records the new commit elsewhere, if it has to;
//  6. the intent is deleted.
//
// If one of steps 2 to 4 fails, the earlier ones are undone. After a crash, Finish does the rest.

// lockPatience is far longer than any move takes.
const lockPatience = time.Minute

// Recorder is told of the commit that a move has put on the branch. After a crash it may be told again.
type Recorder func(commit git.Hash) error

// move names only the paths that change, so all else in the checkout may change meanwhile.
type move struct {
	repo     *git.Repo
	branch   string   // its full name, or "" for a detached HEAD
	from, to git.Hash // HEAD before and after, which may be the same
	why      string   // for the reflog
	index    []git.Change
	files    []git.Change
}

// InTheWayError reports uncommitted work at paths that were to change. Nothing was changed.
type InTheWayError struct{ Paths []string }

func (e *InTheWayError) Error() string { return e.Words().String() }

// Words gives the message.
func (e *InTheWayError) Words() *fact.Fact {
	return fact.Of("nothing was changed: uncommitted or ignored files are in the way: {1}; commit, "+
		"stash or move them, then try again", e.Paths)
}

func lockFile(repo *git.Repo) *flock.Flock {
	return flock.New(filepath.Join(repo.GitDir, "autosure-apply.flock"))
}

// lock keeps other moves out of the checkout. It refuses while one is half done.
func lock(ctx context.Context, repo *git.Repo) (unlock func(), err error) {
	file := lockFile(repo)
	patience, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	if _, err := file.TryLockContext(patience, 20*time.Millisecond); err != nil {
		return nil, fact.Error("nothing was changed: cannot lock {1}; check that it is writable, "+
			"and that no other apply or approval is running: {2}", file.Path(), err)
	}
	pending, err := repo.Ref(intentRef(repo))
	if err == nil && pending != "" {
		err = fact.Error("nothing was changed: an earlier apply or approval was cut short; " +
			"finish it with `autosure status`, then try again")
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return func() { file.Close() }, nil
}

// leaveSparseAlone drops the changes to files that are absent on purpose, where the index takes the
// same change. Where it does not, a file is the only place for the change, and is made.
func (m *move) leaveSparseAlone(ctx context.Context) error {
	entries, err := m.repo.IndexEntries(ctx, m.files)
	if err != nil {
		return err
	}
	absent, err := m.repo.NotCheckedOut(ctx, m.files, entries)
	if err != nil {
		return err
	}
	staged := map[git.Change]bool{}
	for _, change := range m.index {
		staged[change] = true
	}
	var files []git.Change
	for _, change := range m.files {
		// As with git's own commands, the files of a submodule wait for `git submodule update`.
		submodule := change.OldMode == git.ModeSubmodule && change.NewMode == git.ModeSubmodule
		if submodule || absent[change.Path] && (staged[change] || change.New == "") {
			continue
		}
		if absent[change.Path] {
			change.Old, change.OldMode = "", 0
		}
		files = append(files, change)
	}
	m.files = files
	return nil
}

// carryOut makes the move, unless the checkout is no longer where the move starts.
func (m *move) carryOut(ctx context.Context, record Recorder) error {
	unlock, err := lock(ctx, m.repo)
	if err != nil {
		return err
	}
	defer unlock()
	if err := m.verify(ctx); err != nil {
		return err
	}
	now, err := m.look(ctx)
	if err != nil {
		return fact.Error("nothing was changed: {1}", err)
	}
	defer now.close()
	if edited := slices.Concat(now.files.changed(), now.index.changed()); len(edited) > 0 {
		slices.Sort(edited)
		return &InTheWayError{slices.Compact(edited)}
	}
	ctx = context.WithoutCancel(ctx) // from here on, a signal would only leave it half done
	if err := m.storeIntent(); err != nil {
		return fact.Error("nothing was changed: {1}", err)
	}
	if err := m.forward(ctx, now); err != nil {
		if undoErr := m.undo(ctx); undoErr != nil {
			return cannotFinish(intentRef(m.repo), errors.Join(err, undoErr))
		}
		return fact.Error("nothing was changed; fix what git reports, then try again: {1}", err)
	}
	if err := m.conclude(record); err != nil {
		return cannotFinish(intentRef(m.repo), err)
	}
	return nil
}

// verify fails unless HEAD is where the move starts, and nothing is in the way of a new file.
func (m *move) verify(ctx context.Context) error {
	branch, err := writableBranch(ctx, m.repo)
	if err != nil {
		return err
	}
	head, err := m.repo.Ref("HEAD")
	if err != nil {
		return err
	}
	if branch != m.branch || head != m.from {
		return fact.Error("nothing was changed: HEAD has moved to another commit or branch meanwhile; try again")
	}
	if blocked := m.obstacles(); len(blocked) > 0 {
		return &InTheWayError{blocked}
	}
	return nil
}

// obstacles lists what a new file would replace and the move does not know of. Git would overwrite
// an ignored file without a word.
func (m *move) obstacles() []string {
	known := pathSet{}
	for _, change := range m.files {
		if change.Old != "" {
			known[change.Path] = true
		}
	}
	var blocked []string
	for _, change := range m.files {
		if change.Old != "" || change.NewMode == git.ModeSubmodule {
			continue
		}
		top := change.Path
		if above := m.repo.FileAbove(change.Path); above != "" {
			top = above
		}
		_ = filepath.WalkDir(filepath.Join(m.repo.Root, top), func(found string, entry fs.DirEntry, err error) error {
			name, _ := filepath.Rel(m.repo.Root, found)
			if err == nil && !entry.IsDir() && !known[name] {
				blocked = append(blocked, name)
			}
			return nil // what is missing is not in the way
		})
	}
	slices.Sort(blocked)
	return slices.Compact(blocked)
}

// forward does what is left of steps 2 to 4. A path that a person has changed meanwhile stays theirs.
func (m *move) forward(ctx context.Context, now *observation) error {
	if err := now.working.Write(ctx, git.Edits(slices.Concat(now.files.waiting, now.files.torn))); err != nil {
		return err
	}
	if err := m.repo.ChangeIndex(ctx, now.index.waiting); err != nil || m.from == m.to {
		return err
	}
	return m.repo.MoveHead(m.from, m.to, m.why)
}

// undo takes steps 1 to 3 back.
func (m *move) undo(ctx context.Context) error {
	head, err := m.repo.Ref("HEAD")
	if err != nil {
		return err
	}
	if head == m.to && head != m.from {
		return fact.Error("the branch moved in spite of the error")
	}
	now, err := m.look(ctx)
	if err != nil {
		return err
	}
	defer now.close()
	if err := m.repo.ChangeIndex(ctx, reversed(now.index.done)); err != nil {
		return err
	}
	if err := now.working.Write(ctx, git.Edits(reversed(slices.Concat(now.files.done, now.files.torn)))); err != nil {
		return err
	}
	return deleteRef(m.repo, intentRef(m.repo))
}

// conclude does steps 5 and 6.
func (m *move) conclude(record Recorder) error {
	if record != nil && m.to != m.from {
		if err := record(m.to); err != nil {
			return err
		}
	}
	return deleteRef(m.repo, intentRef(m.repo))
}

func reversed(changes []git.Change) []git.Change {
	back := make([]git.Change, len(changes))
	for i, c := range changes {
		back[i] = git.Change{Path: c.Path, Old: c.New, New: c.Old, OldMode: c.NewMode, NewMode: c.OldMode}
	}
	return back
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
