package git

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// Ref gives what a full ref name, or HEAD, points at: "" if it is missing or unborn.
func (r *Repo) Ref(name string) (Hash, error) {
	if err := checkRefName(name); err != nil {
		return "", err
	}
	if name != "HEAD" {
		loose := Hash(strings.TrimSpace(readText(filepath.Join(r.CommonDir, name))))
		if loose.Valid() {
			return loose, nil
		}
	}
	at := strings.LastIndex(name, "-g")
	if at >= 0 && isHex(name[at+2:]) {
		refs, err := r.Refs(name) // as a revision, git could read this name as the output of `git describe`
		return refs[name], err
	}
	info, err := r.objectInfo(name)
	if errors.Is(err, ErrMissing) {
		return "", nil
	}
	return info.hash, err
}

func checkRefName(name string) error {
	if name != "HEAD" && (!strings.HasPrefix(name, "refs/") || plumbing.ReferenceName(name).Validate() != nil) {
		return fault.Usage("{1} is not a valid git ref name; use letters, digits and dashes", fact.Quoted(name))
	}
	return nil
}

// Refs gives the refs whose full names start with prefix, by full name.
func (r *Repo) Refs(prefix string) (map[string]Hash, error) {
	folder := prefix[:strings.LastIndex(prefix, "/")+1]
	if folder == "" {
		folder = "refs/"
	}
	out, err := r.run(context.Background(), "for-each-ref", "--format=%(objectname) %(refname)", "--", folder)
	refs := map[string]Hash{}
	for line := range strings.Lines(string(out)) {
		hash, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if strings.HasPrefix(name, prefix) {
			refs[name] = Hash(hash)
		}
	}
	return refs, err
}

// Resolve gives the commit that a revision names. An unknown one is a usage error.
func (r *Repo) Resolve(rev string) (Hash, error) {
	o := r.staging.get(Hash(rev))
	if o != nil && o.kind == plumbing.CommitObject {
		return o.hash, nil
	}
	info, err := r.objectInfo(rev)
	if err == nil {
		info, err = r.objectInfo(string(info.hash) + "^{commit}")
	}
	if errors.Is(err, ErrMissing) {
		return "", fault.Usage("{1} names no commit here; give a branch, tag or hash that `git log` knows",
			fact.Quoted(rev))
	}
	if err != nil {
		return "", fault.Usage("cannot find the commit {1}: {2}", fact.Quoted(rev), err)
	}
	return info.hash, nil
}

// IsAncestor reports whether b's history holds a. A commit is its own ancestor.
func (r *Repo) IsAncestor(a, b Hash) (bool, error) {
	if a == "" || b == "" || a == b {
		return a == b && a != "", nil
	}
	_, err := r.exec(context.Background(), call{sees: []Hash{a, b}},
		"merge-base", "--is-ancestor", "--end-of-options", string(a), string(b))
	if exitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// MergeBase gives the best common ancestor of two commits, or "" if they have none.
func (r *Repo) MergeBase(ctx context.Context, a, b Hash) (Hash, error) {
	out, err := r.exec(ctx, call{sees: []Hash{a, b}}, "merge-base", "--end-of-options", string(a), string(b))
	if exitCode(err) == 1 {
		return "", nil
	}
	return Hash(strings.TrimSpace(string(out))), err
}

// Branch gives the full name of the checkout's branch, or "" if HEAD is detached.
func (r *Repo) Branch(ctx context.Context) (string, error) {
	out, err := r.run(ctx, "symbolic-ref", "-q", "HEAD")
	if exitCode(err) == 1 {
		return "", nil
	}
	return strings.TrimSpace(string(out)), err
}
