package git

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fact"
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
		case len(right) == 0 || len(left) > 0 && compareEntries(left[0], right[0]) < 0:
			from, left = left[0], left[1:]
		case len(left) == 0 || compareEntries(left[0], right[0]) > 0:
			to, right = right[0], right[1:]
		default:
			from, left = left[0], left[1:]
			to, right = right[0], right[1:]
		}
		if from == to {
			continue
		}
		path := prefix + cmp.Or(from.Name, to.Name)
		if from.Mode == ModeDir || to.Mode == ModeDir {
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
	c := call{stdout: out, sees: []Hash{a, b}, config: []string{"core.quotePath=false", "core.bigFileThreshold=16m"}}
	_, err = r.exec(ctx, c, "diff-tree", "-r", "-p", "-M", "--no-color", "--no-ext-diff", "--no-textconv",
		"--end-of-options", string(a), string(b), "--")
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
	room := c.limit - c.text.Len()
	if c.limit > 0 && len(p) > room {
		c.cut = true
		c.text.Write(p[:room])
		return room, fact.Error("enough output")
	}
	return c.text.Write(p)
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
	var tracked []string
	for _, path := range paths {
		folder := strings.ToLower(strings.TrimSuffix(path, "/")) + "/"
		within := func(file string) bool { return strings.HasPrefix(strings.ToLower(file)+"/", folder) }
		if slices.ContainsFunc(held, within) {
			tracked = append(tracked, path)
		}
	}
	return tracked, err
}
