package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/autosure/autosure/state/fact"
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
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return &Shadow{repo: r, path: path, tree: base, known: r.config.values()}, r.copyIndex(path)
}

func (s *Shadow) call(env ...string) call {
	c := call{
		env:    append(slices.Clip(env), "GIT_INDEX_FILE="+s.path),
		config: slices.Concat(privateIndex(), quickObjects(), []string{fullIndex}),
	}
	// Unlike -c, the environment can carry any key.
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, key := range s.pins {
		c.env = append(c.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key))
		c.env = append(c.env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.known[key]))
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

// survey leaves out a skip-worktree file that is absent, as outside a sparse checkout: it was not deleted.
func (s *Shadow) survey(ctx context.Context) (Survey, error) {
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
	return survey, nil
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

// Files gives the tree of the tracked files as they stand, flagged or not, with the untracked ones that
// choose picks.
func (s *Shadow) Files(ctx context.Context, choose func(Survey) []string) (Hash, error) {
	return s.read(ctx, func(env []string) error {
		survey, err := s.addTracked(ctx, env)
		if err == nil {
			err = s.addUntracked(ctx, env, choose(survey))
		}
		if err != nil {
			return fact.Error("cannot read the checkout's files; fix or ignore the path that git names: {1}", err)
		}
		return nil
	})
}

func (s *Shadow) addTracked(ctx context.Context, env []string) (survey Survey, err error) {
	update := func() error {
		_, err := s.repo.exec(ctx, s.call(env...), "add", "--update", "--sparse")
		return err
	}
	// Each goes through the whole checkout, and neither needs the other's result.
	var both errgroup.Group
	both.Go(update)
	both.Go(func() (err error) {
		survey, err = s.survey(ctx)
		return err
	})
	if err := both.Wait(); err != nil || len(survey.Flagged) == 0 {
		return survey, err
	}
	if err := s.unflag(ctx, env, survey.Flagged); err != nil {
		return survey, err
	}
	return survey, update()
}

// unflag enters files anew, without flags and without sizes and times. Git does not guard those of a flagged file
// against an edit within the same second, so only its content can tell.
func (s *Shadow) unflag(ctx context.Context, env, files []string) error {
	c := s.call(env...)
	out, err := s.repo.exec(ctx, c, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	c.stdin = joinZ(slices.DeleteFunc(splitZ(out), func(entry string) bool {
		_, name, _ := strings.Cut(entry, "\t")
		_, flagged := slices.BinarySearch(files, name) // they are in the order of the index
		return !flagged
	}))
	_, err = s.repo.exec(ctx, c, "update-index", "-z", "--index-info")
	return err
}

func (s *Shadow) addUntracked(ctx context.Context, env, untracked []string) error {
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

// Ignored lists the topmost ignored paths in the checkout. Folders end in a slash.
func (s *Shadow) Ignored(ctx context.Context) ([]string, error) {
	return s.repo.ignored(ctx, s.call(), "--exclude-standard")
}

// Ignored lists the topmost ignored paths in the checkout. Folders end in a slash.
func (r *Repo) Ignored(ctx context.Context) ([]string, error) {
	return r.ignored(ctx, call{}, "--exclude-standard")
}

// IgnoredAmong lists the ignored files at or below some paths of the checkout.
func (r *Repo) IgnoredAmong(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	args := append([]string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}, paths...)
	out, err := r.run(ctx, args...)
	return splitZ(out), err
}

// Matching lists the topmost untracked paths that the gitignore patterns in a file of the checkout match.
func (r *Repo) Matching(ctx context.Context, patternFile string) ([]string, error) {
	return r.ignored(ctx, call{}, "--exclude-from="+patternFile)
}

// MatchingInIndex lists the paths in the index that the gitignore patterns in a file of the checkout match.
func (r *Repo) MatchingInIndex(ctx context.Context, patternFile string) ([]string, error) {
	out, err := r.run(ctx, "ls-files", "-z", "--cached", "--ignored", "--exclude-from="+patternFile)
	return splitZ(out), err
}

func (r *Repo) ignored(ctx context.Context, c call, rules string) ([]string, error) {
	out, err := r.exec(ctx, c, "ls-files", "-z", "--others", "--ignored", "--directory", rules)
	var top []string
	for _, path := range splitZ(out) {
		last := len(top) - 1
		if last < 0 || !strings.HasSuffix(top[last], "/") || !strings.HasPrefix(path, top[last]) {
			top = append(top, path)
		}
	}
	return top, err
}
