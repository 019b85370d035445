package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Shadow is a private copy of the checkout's index. Through it git reads the user's files
// as `git add -A` would, while their own index stays as it is.
type Shadow struct {
	repo  *Repo
	path  string
	tree  Hash              // the last one read
	known map[string]string // git's settings when it was made
	pins  []string
}

// Shadow copies the checkout's index to path. Trees read through it should be close to base.
func (r *Repo) Shadow(path string, base Hash) (*Shadow, error) {
	s, source := &Shadow{repo: r, path: path, tree: base, known: r.config.values()}, filepath.Join(r.GitDir, "index")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	os.Remove(path)
	os.Remove(path + ".lock")
	info, err := os.Stat(source)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	data, readErr := os.ReadFile(source)
	if err = errors.Join(err, readErr); err != nil {
		return nil, err
	}
	// Git trusts only entries that are older than the index file, so the copy must not seem newer.
	return s, errors.Join(os.WriteFile(path, data, 0o600), os.Chtimes(path, info.ModTime(), info.ModTime()))
}

func (s *Shadow) call(env ...string) call {
	c := call{env: append(slices.Clip(env), "GIT_INDEX_FILE="+s.path), config: append(privateIndex(), quickObjects()...)}
	// Unlike -c, the environment can carry any key.
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, key := range s.pins {
		c.env = append(c.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.known[key]))
		count++
	}
	c.env = append(c.env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
	return c
}

// PinFilters overrides every filter setting that has changed since the shadow was made.
// An agent that works in the checkout can edit .git/config, and a filter would run outside its fence.
func (s *Shadow) PinFilters() {
	s.pins = nil
	for key, value := range readConfig(s.repo.Root) {
		if strings.HasPrefix(key, "filter.") && value != s.known[key] {
			s.pins = append(s.pins, key)
		}
	}
}

// Survey is what the index does not tell of the checkout's files.
type Survey struct {
	// Untracked lists, in order, the files that are neither in the index nor ignored.
	// A nested repository ends in a slash.
	Untracked []string
	// Flagged lists the files that git was told not to look at, by assume-unchanged or skip-worktree.
	Flagged []string
}

// Survey looks at the checkout, and clears the flags of the flagged files so that Files sees their edits.
// A skip-worktree file that is absent, as outside a sparse checkout, keeps its flag and is not deleted.
func (s *Shadow) Survey(ctx context.Context) (Survey, error) {
	out, err := s.repo.exec(ctx, s.call(), "ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return Survey{}, err
	}
	var survey Survey
	for _, record := range splitZ(out) {
		tag, name, _ := strings.Cut(record, " ")
		switch tag {
		case "?":
			survey.Untracked = append(survey.Untracked, name)
		case "h":
			survey.Flagged = append(survey.Flagged, name)
		case "S", "s":
			if _, err := os.Lstat(filepath.Join(s.repo.Root, name)); err == nil {
				survey.Flagged = append(survey.Flagged, name)
			}
		}
	}
	if err := s.updateIndex(ctx, nil, survey.Flagged, "--no-assume-unchanged"); err != nil {
		return Survey{}, err
	}
	return survey, s.updateIndex(ctx, nil, survey.Flagged, "--no-skip-worktree")
}

func (s *Shadow) updateIndex(ctx context.Context, env, paths []string, flags ...string) error {
	if len(paths) == 0 {
		return nil
	}
	c := s.call(env...)
	c.stdin = joinZ(paths)
	_, err := s.repo.exec(ctx, c, slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})...)
	return err
}

// Staged gives the tree that the index holds. It fails during a conflict.
func (s *Shadow) Staged(ctx context.Context) (Hash, error) {
	return s.read(ctx, func([]string) error { return nil })
}

// Files gives the tree of the tracked files as they stand, with some untracked ones that Survey gave.
func (s *Shadow) Files(ctx context.Context, untracked []string) (Hash, error) {
	return s.read(ctx, func(env []string) error {
		if err := s.add(ctx, env, untracked); err != nil {
			return fmt.Errorf("cannot read the checkout's files; fix or ignore the path that git names: %w", err)
		}
		return nil
	})
}

func (s *Shadow) add(ctx context.Context, env, untracked []string) error {
	if _, err := s.repo.exec(ctx, s.call(env...), "add", "--update", "--sparse"); err != nil {
		return err
	}
	var files []string
	for _, name := range untracked {
		if nested, ok := strings.CutSuffix(name, "/"); ok {
			// A nested repository without a commit cannot be added, and is no reason to stop.
			_ = s.updateIndex(ctx, env, []string{nested}, "--add", "--replace")
		} else {
			files = append(files, name)
		}
	}
	return s.updateIndex(ctx, env, files, "--add", "--remove", "--replace")
}

// read gives the tree of the index after update, whose git processes need env.
func (s *Shadow) read(ctx context.Context, update func(env []string) error) (Hash, error) {
	err := s.repo.quarantine([]Hash{s.tree}, func(env []string, made *Repo) error {
		if err := update(env); err != nil {
			return err
		}
		out, err := s.repo.exec(ctx, s.call(env...), "write-tree", "--missing-ok")
		if err != nil {
			return err
		}
		tree, err := s.repo.adoptTree(made, s.tree, Hash(bytes.TrimSpace(out)))
		s.tree = cmp.Or(tree, s.tree)
		return err
	})
	return s.tree, err
}

// OffBranchCommitSays reports whether a line is in the message of a commit that tip reaches and
// none of the user's own branches does.
func (r *Repo) OffBranchCommitSays(ctx context.Context, tip Hash, line string) (bool, error) {
	out, err := r.exec(ctx, call{sees: []Hash{tip}}, "rev-list", "-1", "--basic-regexp", "--grep=^"+line+"$", string(tip),
		"--not", "--exclude=autosure/*", "--branches", "--")
	return len(out) > 0, err
}

// Ignored lists the topmost ignored paths in the checkout. Folders end in a slash.
func (s *Shadow) Ignored(ctx context.Context) ([]string, error) {
	return s.repo.ignored(ctx, s.call(), "--exclude-standard")
}

// Ignored lists the topmost ignored paths in the checkout. Folders end in a slash.
func (r *Repo) Ignored(ctx context.Context) ([]string, error) {
	return r.ignored(ctx, call{}, "--exclude-standard")
}

// Matching lists the topmost untracked paths that the gitignore patterns in a file of the checkout match.
func (r *Repo) Matching(ctx context.Context, patternFile string) ([]string, error) {
	return r.ignored(ctx, call{}, "--exclude-from="+patternFile)
}

func (r *Repo) ignored(ctx context.Context, c call, rules string) ([]string, error) {
	out, err := r.exec(ctx, c, "ls-files", "-z", "--others", "--ignored", "--directory", rules)
	var top []string
	for _, path := range splitZ(out) {
		if last := len(top) - 1; last < 0 || !strings.HasSuffix(top[last], "/") || !strings.HasPrefix(path, top[last]) {
			top = append(top, path)
		}
	}
	return top, err
}

// Switch changes the checkout's files from one tree, which Files gave, to another.
// If one of the files concerned has changed since, it changes nothing.
func (s *Shadow) Switch(ctx context.Context, from, to Hash) error {
	c := s.call()
	c.sees = []Hash{from, to}
	_, err := s.repo.exec(context.WithoutCancel(ctx), c, "read-tree", "-m", "-u", string(from), string(to))
	return err
}

// SwitchIndex changes the entries of the user's own index that differ between two trees.
func (r *Repo) SwitchIndex(ctx context.Context, from, to Hash) error {
	if from == to {
		return nil
	}
	if err := errors.Join(r.Publish(from), r.Publish(to)); err != nil {
		return err
	}
	changes, err := r.DiffTrees(from, to)
	if err != nil {
		return err
	}
	var records []string
	for _, e := range Edits(changes) {
		records = append(records, fmt.Sprintf("%o %s\t%s", e.Mode, cmp.Or(e.Blob, noObject), e.Path))
	}
	return r.changeCheckout(func() error {
		_, err := r.exec(context.WithoutCancel(ctx), call{stdin: joinZ(records)}, "update-index", "-z", "--index-info")
		return err
	})
}

// RefreshIndex brings the user's index up to date with files that were just written,
// and marks new entries outside a sparse checkout as absent on purpose.
func (r *Repo) RefreshIndex(ctx context.Context) {
	_ = r.changeCheckout(func() error { // `git status` does the same later
		_, err := r.run(ctx, "update-index", "-q", "--refresh")
		if readText(filepath.Join(r.GitDir, "info", "sparse-checkout")) != "" {
			_, err = r.run(ctx, "sparse-checkout", "reapply")
		}
		return err
	})
}

// Unfinished names the merge, rebase or like operation that the checkout is in the middle of, if any.
func (r *Repo) Unfinished() string {
	for _, sign := range [][2]string{{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"}} {
		if _, err := os.Stat(filepath.Join(r.GitDir, sign[0])); err == nil {
			return sign[1]
		}
	}
	return ""
}
