package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
)

// userBranches selects, for rev-list, every branch but autosure's own.
func userBranches() []string { return []string{"--exclude=autosure/*", "--branches"} }

// OffBranchCommitSays reports whether a line is in the message of a commit that tip reaches and
// none of the user's own branches does.
func (r *Repo) OffBranchCommitSays(ctx context.Context, tip Hash, line string) (bool, error) {
	args := []string{"rev-list", "-1", "--basic-regexp", "--grep=^" + line + "$", string(tip), "--not"}
	out, err := r.exec(ctx, call{sees: []Hash{tip}}, append(args, userBranches()...)...)
	return len(out) > 0, err
}

// NeverOnBranch gives the commits below tip that no branch of the user's holds or, as far as the reflogs
// tell, has held.
func (r *Repo) NeverOnBranch(ctx context.Context, tip Hash) (map[Hash]bool, error) {
	reflogs := append([]string{"rev-list", "--walk-reflogs", "--ignore-missing"}, userBranches()...)
	earlierTips, err := r.run(ctx, reflogs...)
	if err != nil {
		return nil, err
	}
	var excluded bytes.Buffer
	for hash := range strings.FieldsSeq(string(earlierTips)) {
		excluded.WriteString("^" + hash + "\n")
	}
	args := append([]string{"rev-list", "--stdin", string(tip), "--not"}, userBranches()...)
	out, err := r.exec(ctx, call{stdin: &excluded, sees: []Hash{tip}}, args...)
	commits := map[Hash]bool{}
	for hash := range strings.FieldsSeq(string(out)) {
		commits[Hash(hash)] = true
	}
	return commits, err
}

// MoveHead moves the checkout's branch, or its detached HEAD, and notes why in the reflog.
// The caller brings the index and the files along.
func (r *Repo) MoveHead(from, to Hash, why string) error {
	var once helper
	defer once.stop()
	return r.changeCheckout(func() error {
		return r.updateRefs([]RefUpdate{{"HEAD", from, to}}, &once, "-m"+why, "core.logAllRefUpdates=true")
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
