package checkout

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// Git keeps whatever enters it for as long as a ref reaches it, and data sets, dumps and build output
// often lie untracked in a checkout. Source files are far below both limits.
const (
	maxUntrackedFile  = 10 << 20
	maxUntrackedTotal = 50 << 20
)

// namedFiles is how many files of one untracked folder are named one by one.
const namedFiles = 3

// Selection says what a reading of the checkout did with what is not plainly tracked. Folders end in a slash.
type Selection struct {
	Untracked []string // untracked files that the tree holds
	Hidden    []string // files in the tree whose edits assume-unchanged or skip-worktree hides from git status
	LeftOut   []string // untracked files that are too large
}

// Reader turns the checkout's files into trees, and changes nothing there.
type Reader struct {
	repo      *git.Repo
	shadow    *git.Shadow
	committed git.Hash
	copy      []string
}

// NewReader gives a reader that keeps its index in dir. Its trees will be close to committed.
// Files that committed lacks and that the --copy globs match stay out of them.
func NewReader(repo *git.Repo, dir string, committed git.Hash, copyGlobs []string) (*Reader, error) {
	shadow, err := repo.Shadow(filepath.Join(dir, "index"), committed)
	return &Reader{repo: repo, shadow: shadow, committed: committed, copy: copyGlobs}, err
}

// Read gives the tree of the files as they stand, without the ignored, the copied and the large untracked ones.
func (r *Reader) Read(ctx context.Context) (git.Hash, Selection, error) {
	r.shadow.PinFilters()
	sources, err := CopySources(ctx, r.repo, r.copy)
	if err != nil {
		return "", Selection{}, err
	}
	copied := newPathSet(sources)
	var selection Selection
	var flagged pathSet
	tree, err := r.shadow.Files(ctx, func(survey git.Survey) (files []string) {
		taken, leftOut := r.fitting(slices.DeleteFunc(survey.Untracked, copied.covers))
		selection.LeftOut, flagged = leftOut, newPathSet(survey.Flagged)
		for _, group := range taken {
			files = append(files, group.files...)
			selection.Untracked = append(selection.Untracked, group.names()...)
		}
		return files
	})
	if err != nil {
		return "", Selection{}, err
	}
	selection.Untracked = slices.DeleteFunc(selection.Untracked, func(name string) bool {
		_, err := r.repo.Lookup(tree, strings.TrimSuffix(name, "/"))
		return err != nil // a nested repository that has no commit
	})
	changes, err := r.repo.DiffTrees(r.committed, tree)
	if err != nil {
		return "", Selection{}, err
	}
	var unstage []git.Edit
	for _, change := range changes {
		switch {
		case change.Old == "" && copied.covers(change.Path):
			unstage = append(unstage, git.Edit{Path: change.Path, Delete: true})
		case flagged[change.Path]:
			selection.Hidden = append(selection.Hidden, change.Path)
		}
	}
	if len(unstage) > 0 {
		tree, err = r.repo.EditTree(tree, unstage)
	}
	return tree, selection, err
}

// Ignored lists the topmost ignored paths. Folders end in a slash.
func (r *Reader) Ignored(ctx context.Context) ([]string, error) { return r.shadow.Ignored(ctx) }

// group is an untracked file, or the files of a folder in which nothing is committed.
type group struct {
	name  string
	files []string
	size  int64
}

func (g group) names() []string {
	if len(g.files) > namedFiles {
		return []string{g.name}
	}
	return g.files
}

// fitting leaves out each file above its limit, and then the largest groups until the rest is within the total.
func (r *Reader) fitting(untracked []string) (taken []group, leftOut []string) {
	var total int64
	for _, file := range untracked {
		info, err := os.Lstat(filepath.Join(r.repo.Root, file))
		if err != nil {
			continue // it has just gone
		}
		if info.Size() > maxUntrackedFile {
			leftOut = append(leftOut, file)
			continue
		}
		// The list is sorted, so the files of a folder follow one another.
		if len(taken) == 0 || !taken[len(taken)-1].holds(file) {
			taken = append(taken, group{name: r.topmostUncommitted(file)})
		}
		last := &taken[len(taken)-1]
		last.files = append(last.files, file)
		last.size += info.Size()
		total += info.Size()
	}
	slices.SortStableFunc(taken, func(a, b group) int { return cmp.Compare(b.size, a.size) })
	for total > maxUntrackedTotal {
		leftOut = append(leftOut, taken[0].name)
		total -= taken[0].size
		taken = taken[1:]
	}
	slices.SortFunc(taken, func(a, b group) int { return strings.Compare(a.name, b.name) })
	slices.Sort(leftOut)
	return taken, leftOut
}

func (g group) holds(file string) bool {
	return strings.HasSuffix(g.name, "/") && strings.HasPrefix(file, g.name)
}

// topmostUncommitted gives the first folder on a file's path that is not committed, or else the file.
func (r *Reader) topmostUncommitted(file string) string {
	for end, char := range file {
		if char != '/' {
			continue
		}
		if _, err := r.repo.Lookup(r.committed, file[:end]); err != nil {
			return file[:end+1]
		}
	}
	return file
}

// scratchShadow copies the checkout's index to a folder that done removes.
func scratchShadow(repo *git.Repo, scratchDir string, near git.Hash) (shadow *git.Shadow, done func(), err error) {
	dir, err := scratchFolder(repo, scratchDir)
	if err != nil {
		return nil, nil, fact.Error("cannot make a scratch folder; check XDG_STATE_HOME and TMPDIR: {1}", err)
	}
	done = func() { os.RemoveAll(dir) }
	shadow, err = repo.Shadow(filepath.Join(dir, "index"), near)
	if err != nil {
		done()
	}
	return shadow, done, err
}

func scratchFolder(repo *git.Repo, parent string) (string, error) {
	if parent == "" {
		return repo.TempDir()
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "index-")
}
