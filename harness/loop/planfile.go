package loop

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// planFile is where a run's plan comes from. It is the person's file, which autosure only reads: whatever
// they change there is taken up. A plan that git holds is also on the run's branch, with the run's ticks.
type planFile struct {
	repo *git.Repo
	// path is the person's file, and inTree its name in git's trees, if it has one.
	path, inTree string
	// last keeps the version of the person's file that was taken up last.
	last string
	// branch, if set, is the only one on which the checkout's file is the plan. frozen says that no change to it is.
	branch string
	frozen bool
	// inPlace says that the agent can write it too.
	inPlace bool

	// text is the plan that the run works from. It is empty if there is none yet, or none to be found.
	text []byte
	// seen holds the versions of the person's file that are no news.
	seen []string
}

func openPlanFile(project *state.Project, view state.View, record state.Run, local state.Local) (*planFile, error) {
	repo, opts := project.Repo, local.Options
	f := &planFile{repo: repo, path: opts.Plan, last: project.Home.PlanFile(record) + ".last"}
	var err error
	if opts.WritesPlan() {
		f.path = project.Home.PlanFile(record)
		if record.Batch.Total > 0 {
			err = f.restoreWritten(view, record)
		}
	} else {
		err = f.findInTree(record, local)
	}
	if err != nil {
		return nil, err
	}
	last, err := os.ReadFile(f.last)
	if err == nil {
		f.text, f.seen = last, []string{text.Decode(last)}
	}
	return f, unlessMissing(err)
}

// restoreWritten gives a clone that has only the journal a file of the plan that the agent wrote.
func (f *planFile) restoreWritten(view state.View, record state.Run) (err error) {
	f.text, err = view.WrittenPlan(record.ID)
	if err != nil {
		return err
	}
	f.seen = []string{text.Decode(f.text)}
	if _, err := os.Stat(f.path); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return writePrivate(f.path, f.text)
}

func (f *planFile) findInTree(record state.Run, local state.Local) (err error) {
	name := f.path
	f.inPlace = local.Options.InPlace
	if !filepath.IsAbs(name) {
		f.path = filepath.Join(f.repo.Root, name)
	}
	f.text, err = f.readAt(record.Head, name)
	if err != nil {
		return unlessMissing(err)
	}
	f.inTree, f.branch = filepath.Clean(name), local.PlanBranch
	f.frozen = f.branch == "" && local.Options.From != ""
	starts := []git.Hash{record.Base}
	if base, err := f.repo.ReadCommit(record.Base); err == nil && record.Uncommitted > 0 {
		starts = append(starts, base.Parents...)
	}
	for _, commit := range starts {
		if version, err := f.readAt(commit, name); err == nil {
			f.seen = append(f.seen, text.Decode(version))
		}
	}
	return nil
}

// inTreeOrPath names the plan for a person.
func (f *planFile) inTreeOrPath() string { return cmp.Or(f.inTree, f.path) }

// readAt gives a regular file of a commit, or fails with fs.ErrNotExist.
func (f *planFile) readAt(commit git.Hash, name string) ([]byte, error) {
	tree, err := f.repo.TreeOf(commit)
	if err != nil {
		return nil, err
	}
	entry, err := f.repo.Lookup(tree, name)
	if err != nil || !entry.Mode.Regular() {
		return nil, cmp.Or(err, fs.ErrNotExist)
	}
	return f.repo.ReadBlob(entry.Hash)
}

// news gives the person's file if they have changed it, and otherwise nothing. One that is missing or
// empty is no news, since an editor may be saving it.
func (f *planFile) news(ctx context.Context) ([]byte, error) {
	if len(f.text) > 0 && (f.frozen || f.inPlace && !f.savedSinceTurn()) {
		return nil, nil
	}
	data, err := config.ReadFile(f.path)
	if err != nil {
		return nil, unlessMissing(err)
	}
	if decoded := text.Decode(data); strings.TrimSpace(decoded) == "" || slices.Contains(f.seen, decoded) {
		return nil, nil
	}
	if f.branch != "" {
		if branch, err := checkedOut(ctx, f.repo); err != nil || branch != f.branch {
			return nil, err
		}
	}
	// Git may have given the checkout's file other line ends than it stores.
	if crlf := []byte("\r\n"); f.inTree != "" && !bytes.Contains(f.text, crlf) {
		data = bytes.ReplaceAll(data, crlf, []byte("\n"))
	}
	return data, nil
}

// takeUp makes a version of the person's file the plan.
func (f *planFile) takeUp(data []byte) error {
	f.text, f.seen = data, []string{text.Decode(data)}
	return writePrivate(f.last, data)
}

// branchToFollow gives the branch on which the checkout's file is the plan of a new run.
func (f *planFile) branchToFollow(ctx context.Context, opts config.Options) (string, error) {
	if f.inTree == "" {
		return "", nil
	}
	// A file that cannot be read is not the plan either.
	if data, _ := config.ReadFile(f.path); opts.From != "" && text.Decode(data) != text.Decode(f.text) {
		return state.ShortRef(opts.From), nil
	}
	return checkedOut(ctx, f.repo)
}

func checkedOut(ctx context.Context, repo *git.Repo) (string, error) {
	branch, err := repo.Branch(ctx)
	return cmp.Or(state.ShortRef(branch), "HEAD"), err
}

// put gives tree with data as its plan. Without a plan that git holds, tree stays as it is.
func (f *planFile) put(tree git.Hash, data []byte) (git.Hash, error) {
	if f.inTree == "" {
		return tree, nil
	}
	entry, err := f.repo.Lookup(tree, f.inTree)
	if err != nil {
		return tree, unlessMissing(err)
	}
	return f.repo.EditTree(tree, []git.Edit{{Path: f.inTree, Data: data, Mode: entry.Mode}})
}

// copyOver gives tree with the plan as it is in other.
func (f *planFile) copyOver(tree, other git.Hash) (git.Hash, error) {
	if f.inTree == "" {
		return tree, nil
	}
	entry, err := f.repo.Lookup(other, f.inTree)
	if err != nil {
		return tree, unlessMissing(err)
	}
	return f.repo.EditTree(tree, []git.Edit{{Path: f.inTree, Blob: entry.Hash, Mode: entry.Mode}})
}

func writePrivate(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return state.WriteFile(path, data, true)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
