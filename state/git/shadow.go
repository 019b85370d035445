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

// Staged gives the tree that the index holds. It fails during a conflict.
func (s *Shadow) Staged(ctx context.Context) (Hash, error) { return s.read(ctx, false) }

// Files gives the tree of the checkout's files as they stand, without the ignored ones.
func (s *Shadow) Files(ctx context.Context) (Hash, error) { return s.read(ctx, true) }

func (s *Shadow) read(ctx context.Context, add bool) (Hash, error) {
	err := s.repo.quarantine([]Hash{s.tree}, func(env []string, made *Repo) error {
		if add {
			// A nested repository without a commit cannot be added, and is no reason to stop.
			_, err := s.repo.exec(ctx, s.call(env...), "add", "-A", "--sparse", "--ignore-errors")
			if err != nil && (exitCode(err) != 1 || strings.Contains(err.Error(), "error: open(")) {
				return fmt.Errorf("cannot read the checkout's files; fix or ignore the path that git names: %w", err)
			}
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
