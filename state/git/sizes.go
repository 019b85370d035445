package git

import (
	"context"
	"strconv"
	"strings"
)

// SizedChange is a file that a commit changes, with the sizes of both sides in bytes. A side that is no file has none.
type SizedChange struct {
	Commit           Hash
	Path             string
	Old, New         Hash
	OldSize, NewSize int64
}

// SizedChanges lists, commit by commit, the files in which each differs from its first parent.
func (r *Repo) SizedChanges(ctx context.Context, commits []Hash) ([]SizedChange, error) {
	input, err := r.withFirstParents(commits, func(Hash, Commit) {})
	if err != nil {
		return nil, err
	}
	return r.sizedChanges(ctx, commits, input)
}

// withFirstParents gives the input of `git diff-tree --stdin` that compares each commit with its first parent.
func (r *Repo) withFirstParents(commits []Hash, visit func(Hash, Commit)) (string, error) {
	var input strings.Builder
	err := r.EachCommit(commits, func(hash Hash, commit Commit) {
		visit(hash, commit)
		input.WriteString(string(hash))
		if len(commit.Parents) > 1 { // git knows a sole parent, and that a shallow clone lacks it
			input.WriteString(" " + string(commit.Parents[0]))
		}
		input.WriteString("\n")
	})
	return input.String(), err
}

// sizedChanges takes two runs of git, however many commits there are.
func (r *Repo) sizedChanges(ctx context.Context, commits []Hash, input string) ([]SizedChange, error) {
	out, err := r.exec(ctx, call{stdin: strings.NewReader(input), sees: commits},
		"diff-tree", "--stdin", "--root", "-r", "--raw", "-z", "--no-renames")
	if err != nil {
		return nil, err
	}
	changes := parseRawChanges(string(out))
	var blobs strings.Builder
	var sizes []*int64
	ask := func(blob Hash, size *int64) {
		if blob != "" {
			blobs.WriteString(string(blob) + "\n")
			sizes = append(sizes, size)
		}
	}
	for i := range changes {
		ask(changes[i].Old, &changes[i].OldSize)
		ask(changes[i].New, &changes[i].NewSize)
	}
	out, err = r.exec(ctx, call{stdin: strings.NewReader(blobs.String()), sees: commits},
		"cat-file", "--batch-check=%(objectsize)", "--buffer")
	for line := range strings.Lines(string(out)) {
		if err == nil {
			*sizes[0], err = strconv.ParseInt(strings.TrimSpace(line), 10, 64)
			sizes = sizes[1:]
		}
	}
	return changes, err
}

// parseRawChanges reads a commit's hash, then for each of its changes ":MODE MODE HASH HASH STATUS" and a path.
func parseRawChanges(raw string) (changes []SizedChange) {
	file := func(mode, blob string) Hash {
		if strings.HasPrefix(mode, "100") {
			return Hash(blob)
		}
		return ""
	}
	var commit Hash
	for raw != "" {
		var field, path string
		field, raw, _ = strings.Cut(raw, "\x00")
		sides := strings.Fields(strings.TrimPrefix(field, ":"))
		if len(sides) < 4 {
			commit = Hash(strings.TrimSpace(field))
			continue
		}
		path, raw, _ = strings.Cut(raw, "\x00")
		changes = append(changes,
			SizedChange{Commit: commit, Path: path, Old: file(sides[0], sides[2]), New: file(sides[1], sides[3])})
	}
	return changes
}
