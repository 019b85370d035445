package git

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MergeTrees merges three trees as git would. With conflicts it gives their paths and no tree.
func (r *Repo) MergeTrees(ctx context.Context, base, ours, theirs Hash) (tree Hash, conflicts []string, err error) {
	tree, conflicts, err = r.MergeWithMarkers(ctx, base, ours, theirs)
	if len(conflicts) > 0 {
		tree = ""
	}
	return tree, conflicts, err
}

// MergeWithMarkers is MergeTrees, and after conflicts gives the files as git would leave them for a person.
func (r *Repo) MergeWithMarkers(
	ctx context.Context, base, ours, theirs Hash,
) (tree Hash, conflicts []string, err error) {
	base, ours, theirs = cmp.Or(base, EmptyTree), cmp.Or(ours, EmptyTree), cmp.Or(theirs, EmptyTree)
	switch {
	case base == ours:
		return theirs, nil, nil
	case base == theirs || ours == theirs:
		return ours, nil, nil
	}
	// Before 2.45 git merges only commits. The first of these is the parent of the other two.
	var commits, parents []Hash
	for _, side := range []Hash{base, ours, theirs} {
		commit, err := r.WriteCommit(Commit{Tree: side, Parents: parents, Message: rand.Text()})
		if err != nil {
			return "", nil, err
		}
		defer r.staging.forget(commit)
		commits = append(commits, commit)
		parents = commits[:1]
	}
	merge := r.mergeInMemory
	if !r.version.atLeast(2, 38) {
		merge = r.mergeInFolder
	}
	err = r.quarantine(commits, func(env []string, made *Repo) error {
		result, err := merge(ctx, env, mergeSides{base: commits[0], ours: commits[1], theirs: commits[2]})
		if err != nil {
			return err
		}
		conflicts = slices.Compact(result.conflicts)
		if !result.clean && len(conflicts) == 0 {
			conflicts = []string{"."} // a renamed folder can conflict without any one file doing so
		}
		tree, err = r.adoptTree(made, ours, result.tree)
		return err
	})
	return tree, conflicts, err
}

// mergeSides names three commits.
type mergeSides struct{ base, ours, theirs Hash }

type mergeResult struct {
	tree      Hash
	clean     bool
	conflicts []string
}

func (r *Repo) mergeInMemory(ctx context.Context, env []string, sides mergeSides) (mergeResult, error) {
	out, err := r.exec(ctx, call{env: env},
		"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", string(sides.ours), string(sides.theirs))
	records := splitZ(out)
	if exitCode(err) == 1 && len(records) > 0 {
		return mergeResult{tree: Hash(records[0]), conflicts: records[1:]}, nil
	}
	if err != nil {
		return mergeResult{}, err
	}
	return mergeResult{tree: Hash(records[0]), clean: true}, nil
}

// mergeInFolder is for a git that cannot merge without an index and a work tree.
// It gets an empty one, and writes only the files that the merge changes.
func (r *Repo) mergeInFolder(ctx context.Context, env []string, sides mergeSides) (mergeResult, error) {
	dir, err := r.TempDir()
	if err != nil {
		return mergeResult{}, err
	}
	defer os.RemoveAll(dir)
	workTree := filepath.Join(dir, "files")
	if err := os.Mkdir(workTree, 0o700); err != nil {
		return mergeResult{}, err
	}
	c := r.elsewhere(workTree, filepath.Join(dir, "index"), false)
	c.env = slices.Concat(c.env, env, []string{"GIT_LFS_SKIP_SMUDGE=1"})
	if _, err := r.exec(ctx, c, "read-tree", string(sides.ours)); err != nil {
		return mergeResult{}, err
	}
	_, err = r.exec(ctx, c, "merge-recursive", string(sides.base), "--", string(sides.ours), string(sides.theirs))
	result := mergeResult{clean: err == nil}
	if exitCode(err) == 1 {
		result.conflicts, err = r.stageConflicts(ctx, c, workTree)
	}
	if err != nil {
		return mergeResult{}, err
	}
	out, err := r.exec(ctx, c, "write-tree", "--missing-ok")
	result.tree = Hash(strings.TrimSpace(string(out)))
	return result, err
}

// stageConflicts stages each unmerged file as the merge has written it, or else as one side has it.
func (r *Repo) stageConflicts(ctx context.Context, c call, workTree string) (conflicts []string, err error) {
	out, err := r.exec(ctx, c, "ls-files", "-z", "--unmerged")
	if err != nil {
		return nil, err
	}
	var sides, written bytes.Buffer
	for _, record := range splitZ(out) {
		entry, path, _ := strings.Cut(record, "\t")
		conflicts = append(conflicts, path)
		sides.WriteString(entry[:len(entry)-1] + "0\t" + path + "\x00")
		if info, err := os.Lstat(filepath.Join(workTree, path)); err == nil && !info.IsDir() {
			written.WriteString(path + "\x00")
		}
	}
	c.stdin = &sides
	if _, err := r.exec(ctx, c, "update-index", "-z", "--replace", "--index-info"); err != nil {
		return nil, err
	}
	c.stdin = &written
	_, err = r.exec(ctx, c, "update-index", "-z", "--add", "--replace", "--stdin")
	return conflicts, err
}
