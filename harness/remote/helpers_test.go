package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/internal/fakehost"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// world is a checkout whose origin is a bare repository, behind a code host unless kind is empty.
type world struct {
	*state.Project
	t      testing.TB
	bare   string
	server *fakehost.Server
	out    strings.Builder
}

func newWorld(t testing.TB, kind string) *world {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		for _, prefix := range []string{"GH_", "GL_", "GITHUB_", "GITLAB_", "GITEA_", "FORGEJO_", "CI_"} {
			if strings.HasPrefix(name, prefix) {
				t.Setenv(name, "")
			}
		}
	}
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	w := &world{t: t, bare: filepath.Join(t.TempDir(), fakehost.Path+".git")}
	dir, address := testrepo.New(t, testrepo.Files{"AGENTS.md": "# Notes\n"}), w.bare
	testrepo.Git(t, dir, "init", "-q", "--bare", "-b", "main", w.bare)
	if kind != "" {
		w.server = fakehost.WithGit(t, kind, filepath.Join(w.bare, "../.."))
		address = w.server.Remote()
		t.Setenv(strings.Replace(strings.ToUpper(kind), "GITHUB", "GH_ENTERPRISE", 1)+"_TOKEN", fakehost.Token)
		if kind == "GitLab" {
			t.Setenv("GITLAB_HOST", w.server.URL)
		}
	}
	testrepo.Git(t, dir, "remote", "add", "origin", address)
	testrepo.Git(t, dir, "push", "-q", "origin", "main")
	return w.openAt(dir)
}

func (w *world) openAt(dir string) *world {
	project, err := state.OpenProject(dir)
	w.must(err)
	w.t.Cleanup(func() { project.Close() })
	return &world{Project: project, t: w.t, bare: w.bare, server: w.server}
}

// clone gives another person's checkout.
func (w *world) clone(name string) *world {
	dir := filepath.Join(w.t.TempDir(), name)
	w.git("clone", "-q", "-c", "user.name="+name, "-c", "user.email=test@example.invalid",
		w.git("remote", "get-url", "origin"), dir)
	return w.openAt(dir)
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) options() Options {
	return Options{Say: func(line *fact.Fact) { fmt.Fprintln(&w.out, line) }}
}

func (w *world) git(args ...string) string   { return testrepo.Git(w.t, w.Repo.Root, args...) }
func (w *world) there(args ...string) string { return testrepo.Git(w.t, w.bare, args...) }

// keep records a kept round of the run x, and starts it if it is new.
func (w *world) keep(summary string) error {
	return w.Journal.Append(func(tx *state.Tx) error {
		run, err := tx.Run("x")
		old := run.Head
		if err != nil {
			base, _ := w.Repo.Ref("HEAD")
			run = state.Run{ID: "x", Title: "Fix #7", Base: base, Head: base, Started: time.Now(),
				Ending: state.Ending{Status: state.Running}}
			tx.PutGoal(run.ID, run.Title)
			tx.PutOptions(run.ID, config.Options{MaxTokens: 2500000})
			_ = tx.MakeLatest(run.ID)
		}
		tree, _ := w.Repo.TreeOf(run.Head)
		tree, _ = w.Repo.EditTree(tree, []git.Edit{{Path: "work", Data: []byte(summary)}})
		head, err := w.Repo.WriteCommit(git.Commit{Tree: tree, Parents: []git.Hash{run.Head}, Message: "Keep a round"})
		if err != nil {
			return err
		}
		run.Head, run.Attempts, run.Last = head, head, run.Last+1
		tx.PutRun(run)
		tx.PutRound(run.ID, state.Round{N: run.Last, Verdict: state.Kept, Summary: summary})
		tx.Move(git.RefUpdate{Name: run.Ref(), Old: old, New: head})
		tx.Move(git.RefUpdate{Name: run.AttemptsRef(), Old: old, New: head})
		return tx.Record(state.Event{Kind: state.EventRound, Subject: summary, Run: run.ID})
	})
}

// propose records a pending statement for AGENTS.md.
func (w *world) propose(id string) Offer {
	p := state.Proposal{
		ID: id, Name: id, Kind: state.ProposalCognition, State: state.ProposalPending, Document: "AGENTS.md",
		Text: "Remember " + id + ".",
	}
	head, _ := w.Repo.Ref("HEAD")
	tree, _ := w.Repo.TreeOf(head)
	tree, err := registry.Stage(w.Repo, tree, p)
	w.must(err)
	commit, err := w.Repo.WriteCommit(git.Commit{Tree: tree, Parents: []git.Hash{head}, Message: "Learn " + id})
	w.must(err)
	p.Commit = string(commit)
	w.must(w.Journal.Append(func(tx *state.Tx) error {
		tx.PutProposal(p)
		tx.Move(git.RefUpdate{Name: branchPrefix + state.ProposalBranch(id), New: commit})
		return tx.Record(state.Event{Kind: state.EventProposal, Subject: "Propose " + id})
	}))
	return Offer{Proposal: p, Body: "Review of " + id}
}

func (w *world) publish(offers ...Offer) []state.Proposal {
	w.t.Helper()
	proposals, err := PublishProposals(w.t.Context(), w.Project, offers, w.options())
	w.must(err)
	return proposals
}

func (w *world) proposal(id string) state.Proposal {
	view, err := w.Journal.View()
	w.must(err)
	p, err := view.Proposal(id)
	w.must(err)
	return p
}

// merge brings a proposal into main as a reviewer would, and pushes it.
func (w *world) merge(id, how string) {
	branch := "origin/" + state.ProposalBranch(id)
	w.git("pull", "-q")
	testrepo.Commit(w.t, w.Repo.Root, testrepo.Files{"other-" + id: "x"})
	switch how {
	case "squash":
		w.git("merge", "-q", "--squash", branch)
		w.git("commit", "-q", "-m", "Squashed")
	case "rebase":
		w.git("cherry-pick", branch)
	default:
		w.git("merge", "-q", "--no-edit", branch)
	}
	w.git("push", "-q")
}
