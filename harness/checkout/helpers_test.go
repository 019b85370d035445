package checkout_test

import (
	"testing"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var sh, expect = testrepo.Sh, testrepo.Expect

func open(t *testing.T, dir string) *git.Repo {
	repo := must(git.Open(dir))
	t.Cleanup(func() { _ = repo.Close() })
	return repo
}

// run stands in for a run: it has a base, and keeps what scripts do in a clone.
type run struct {
	checkout.ApplyOptions
	t          *testing.T
	repo       *git.Repo
	clone, ref string
	rounds     int
}

func startRun(t *testing.T, repo *git.Repo, name string, options checkout.BaseOptions) *run {
	t.Helper()
	base := must(checkout.Base(t.Context(), repo, options)).Commit
	r := &run{t: t, repo: repo, clone: testrepo.New(t, nil), ref: "refs/autosure/run/" + name}
	r.ApplyOptions = checkout.ApplyOptions{Base: base, Head: base, Message: "all"}
	if err := repo.UpdateRefs(git.RefUpdate{Name: r.ref, New: base}); err != nil {
		t.Fatal(err)
	}
	testrepo.Git(t, r.clone, "fetch", "-q", repo.Root, r.ref)
	testrepo.Git(t, r.clone, "reset", "-q", "--hard", "FETCH_HEAD")
	return r
}

func (r *run) keep(subject, script string) *run {
	r.t.Helper()
	r.rounds++
	sh(r.t, r.clone, script+"\ngit add -A -f")
	testrepo.Git(r.t, r.clone, "commit", "-qm", state.Event{Subject: subject, Round: r.rounds}.Message())
	testrepo.Git(r.t, r.repo.Root, "fetch", "-q", "--no-recurse-submodules", r.clone, "HEAD:"+r.ref)
	r.Head = must(r.repo.Ref(r.ref))
	return r
}

func (r *run) apply() (*checkout.Plan, error) {
	plan, err := checkout.PlanApply(r.t.Context(), r.repo, r.ApplyOptions)
	if err != nil {
		return nil, err
	}
	return plan, plan.Apply(r.t.Context())
}
