package git

import (
	"context"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fact"
)

// HasCommit reports whether the repository holds a commit. A fetched journal can name one that it does not.
func (r *Repo) HasCommit(h Hash) bool {
	_, err := r.ReadCommit(h)
	return err == nil
}

// Line lists, oldest first, the commits on tip's first-parent line that without's history lacks.
func (r *Repo) Line(ctx context.Context, tip, without Hash) ([]Hash, error) {
	if tip == "" || tip == without {
		return nil, nil
	}
	args := []string{"--first-parent", string(tip)}
	if without != "" {
		args = append(args, "^"+string(without))
	}
	return r.revList(ctx, []Hash{tip, without}, args...)
}

func (r *Repo) revList(ctx context.Context, named []Hash, args ...string) ([]Hash, error) {
	for _, h := range named {
		if h != "" && !h.Valid() {
			return nil, fact.Error("{1} is not a hash: {2}", fact.Quoted(h), ErrMissing)
		}
	}
	out, err := r.exec(ctx, call{sees: named},
		append([]string{"rev-list", "--topo-order", "--reverse"}, append(args, "--")...)...)
	var commits []Hash
	for hash := range strings.FieldsSeq(string(out)) {
		commits = append(commits, Hash(hash))
	}
	return commits, err
}

// Outgoing lists, oldest first, the commits that pushing tips would publish.
func (rm Remote) Outgoing(ctx context.Context, tips ...Hash) ([]Hash, error) {
	var args []string
	for _, tip := range tips {
		args = append(args, string(tip))
	}
	return rm.repo.revList(ctx, tips, append(args, rm.notThere("*")...)...)
}

// Bundle writes some refs to a file, from which a fresh clone can fetch. That has only the remote's branches.
func (rm Remote) Bundle(ctx context.Context, file string, refs []string) error {
	_, err := rm.repo.run(ctx, slices.Concat([]string{"bundle", "create", file}, refs, rm.notThere("heads/*"))...)
	return err
}

// notThere gives the arguments that leave out what the remote has, in its branches and its refs that match glob.
func (rm Remote) notThere(glob string) []string {
	return []string{"--not", "--remotes=" + rm.Name, "--glob=" + rm.mirror() + glob}
}

// Arrival names the commit with which a mark first appeared in a file on tip's first-parent line,
// and its committer. Both are empty if it never did.
func (r *Repo) Arrival(ctx context.Context, tip Hash, path, mark string) (commit Hash, by string, err error) {
	out, err := r.run(ctx, "log", "--first-parent", "--diff-merges=first-parent", "--no-patch", "--no-show-signature",
		"--no-follow", "--reverse", "--format=%H %cn", "-S"+mark, string(tip), "--", ":(literal)"+path)
	first, _, _ := strings.Cut(string(out), "\n")
	hash, by, _ := strings.Cut(first, " ")
	return Hash(hash), by, err
}
