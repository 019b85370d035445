package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/state/text"
)

// NotHeld gives those of the commits that are in the history of none of the refs. It walks the history once, however
// many there are. A ref that is missing holds nothing, and nor is a missing commit held.
func (r *Repo) NotHeld(ctx context.Context, commits []Hash, refs []string) ([]Hash, error) {
	var tips []Hash
	var args []string
	for _, ref := range slices.Compact(slices.Sorted(slices.Values(refs))) {
		if tip, err := r.Ref(ref); err == nil && tip != "" {
			tips, args = append(tips, tip), append(args, "^"+string(tip))
		}
	}
	var missing, open []Hash
	for _, commit := range commits {
		switch {
		case slices.Contains(tips, commit):
		case r.HasCommit(commit):
			open, args = append(open, commit), append(args, string(commit))
		default:
			missing = append(missing, commit)
		}
	}
	if len(open) == 0 {
		return missing, nil
	}
	outside, err := r.revList(ctx, slices.Concat(tips, open), args...)
	return append(missing, slices.DeleteFunc(open, func(c Hash) bool { return !slices.Contains(outside, c) })...), err
}

// Adding is Line for only the commits that have one parent and add a file to it.
func (r *Repo) Adding(ctx context.Context, tip, without Hash) ([]Hash, error) {
	line, err := r.Line(ctx, tip, without)
	if err != nil || len(line) == 0 {
		return nil, err
	}
	var input strings.Builder
	for _, commit := range line {
		input.WriteString(string(commit) + "\n")
	}
	out, err := r.exec(ctx, call{stdin: strings.NewReader(input.String()), sees: []Hash{tip}},
		"diff-tree", "--stdin", "-r", "--raw", "-z", "--no-renames", "--diff-filter=A")
	var adding []Hash
	for _, change := range parseRawChanges(string(out)) {
		adding = append(adding, change.Commit)
	}
	return slices.Compact(adding), err
}

// Revert is a commit that `git revert` made, with the commit that it undoes.
type Revert struct {
	By, Of Hash
	Undone Commit // the content of Of
}

var revertLine = text.LazyRegexp(`(?m)^This reverts commit ([0-9a-f]{7,40})\b`)

// Reverts lists the reverts in tip's history since a time, newest first, but for those that were reverted in turn.
func (r *Repo) Reverts(ctx context.Context, tip Hash, since time.Time) (reverts []Revert, err error) {
	out, err := r.run(ctx, "rev-list", "--grep=^This reverts commit ", "--date-order",
		fmt.Sprint("--max-age=", since.Unix()), "--end-of-options", string(tip), "--")
	undone := map[Hash]bool{}
	for by := range strings.FieldsSeq(string(out)) {
		revert, err := r.ReadCommit(Hash(by))
		if err != nil {
			return nil, err
		}
		for _, line := range revertLine().FindAllStringSubmatch(revert.Message, -1) {
			hash, err := r.Resolve(line[1])
			if err != nil || undone[Hash(by)] {
				continue // A message may name a commit that this clone lacks.
			}
			of, err := r.ReadCommit(hash)
			if err != nil {
				return nil, err
			}
			undone[hash], reverts = true, append(reverts, Revert{Hash(by), hash, of})
		}
	}
	return reverts, err
}
