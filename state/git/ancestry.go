package git

import (
	"context"
	"slices"
	"strings"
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
