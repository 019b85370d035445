package git

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
)

// Change is one path that differs between two trees. Old is "" if it was added, New if it was deleted.
type Change struct {
	Path             string
	Old, New         Hash
	OldMode, NewMode Mode
}

// DiffTrees lists the files that differ, in git's order, without reading the folders that do not.
func (r *Repo) DiffTrees(a, b Hash) ([]Change, error) {
	var changes []Change
	err := r.diff("", a, b, func(c Change) { changes = append(changes, c) })
	return changes, err
}

func (r *Repo) diff(prefix string, a, b Hash, found func(Change)) error {
	if a == b {
		return nil
	}
	left, leftErr := r.readTree(a)
	right, rightErr := r.readTree(b)
	err := errors.Join(leftErr, rightErr)
	for err == nil && len(left)+len(right) > 0 {
		var from, to Entry
		switch {
		case len(right) == 0 || len(left) > 0 && left[0].sortKey() < right[0].sortKey():
			from, left = left[0], left[1:]
		case len(left) == 0 || left[0].sortKey() > right[0].sortKey():
			to, right = right[0], right[1:]
		default:
			from, to, left, right = left[0], right[0], left[1:], right[1:]
		}
		if from == to {
			continue
		}
		if path := prefix + cmp.Or(from.Name, to.Name); from.Mode == ModeDir || to.Mode == ModeDir {
			err = r.diff(path+"/", from.Hash, to.Hash, found)
		} else {
			found(Change{path, from.Hash, to.Hash, from.Mode, to.Mode})
		}
	}
	return err
}

// Patch gives the unified diff between two trees or commits, cut to limit bytes if limit is positive.
func (r *Repo) Patch(ctx context.Context, a, b Hash, limit int) (text string, cut bool, err error) {
	a, b = cmp.Or(a, EmptyTree), cmp.Or(b, EmptyTree)
	out := &cappedText{limit: limit}
	_, err = r.exec(ctx, call{stdout: out, sees: []Hash{a, b}, config: []string{"core.quotePath=false", "core.bigFileThreshold=16m"}},
		"diff-tree", "-r", "-p", "-M", "--no-color", "--no-ext-diff", "--no-textconv", "--end-of-options", string(a), string(b), "--")
	if out.cut {
		return strings.ToValidUTF8(out.text.String(), ""), true, nil
	}
	return out.text.String(), false, err
}

// cappedText fails at its limit, which ends the git that writes to it.
type cappedText struct {
	text  strings.Builder
	limit int
	cut   bool
}

func (c *cappedText) Write(p []byte) (int, error) {
	if room := c.limit - c.text.Len(); c.limit > 0 && len(p) > room {
		c.cut = true
		c.text.Write(p[:room])
		return room, errors.New("enough output")
	}
	return c.text.Write(p)
}

// MergeTrees merges three trees as git would. With conflicts it gives their paths and no tree.
func (r *Repo) MergeTrees(ctx context.Context, base, ours, theirs Hash) (tree Hash, conflicts []string, err error) {
	base, ours, theirs = cmp.Or(base, EmptyTree), cmp.Or(ours, EmptyTree), cmp.Or(theirs, EmptyTree)
	switch {
	case base == ours:
		return theirs, nil, nil
	case base == theirs || ours == theirs:
		return ours, nil, nil
	}
	// Git 2.39 merges only commits, and finds their base itself.
	var commits []Hash
	for _, tree := range []Hash{base, ours, theirs} {
		commit, err := r.WriteCommit(Commit{Tree: tree, Parents: commits[:min(1, len(commits))], Message: rand.Text()})
		if err != nil {
			return "", nil, err
		}
		defer r.staging.drop([]*staged{{hash: commit}})
		commits = append(commits, commit)
	}
	err = r.quarantine(commits, func(env []string, made *Repo) error {
		out, err := r.exec(ctx, call{env: env}, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", string(commits[1]), string(commits[2]))
		records := splitZ(out)
		if exitCode(err) == 1 && len(records) > 0 {
			if conflicts = slices.Compact(records[1:]); len(conflicts) == 0 {
				conflicts = []string{"."} // a renamed folder can conflict without any one file doing so
			}
			return nil
		}
		if err == nil {
			tree, err = r.adoptTree(made, ours, Hash(records[0]))
		}
		return err
	})
	return tree, conflicts, err
}

// Tracked gives those of the paths that the checkout's index or HEAD holds, as a file or folder, in any letter case.
func (r *Repo) Tracked(ctx context.Context, paths ...string) ([]string, error) {
	head, err := r.Ref("HEAD")
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	args := []string{"ls-files", "-z", "--cached", "--with-tree=" + string(cmp.Or(head, EmptyTree)), "--"}
	for _, path := range paths {
		args = append(args, ":(literal,icase)"+path)
	}
	out, err := r.run(ctx, args...)
	held := splitZ(out)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		folder := strings.ToLower(strings.TrimSuffix(path, "/")) + "/"
		return !slices.ContainsFunc(held, func(file string) bool { return strings.HasPrefix(strings.ToLower(file)+"/", folder) })
	}), err
}
