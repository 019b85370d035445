package remote

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
)

func TestRunAndProposalsOnEachHost(t *testing.T) {
	for _, kind := range []string{"GitHub", "GitLab", "Gitea"} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t, kind)
			for _, summary := range []string{"first", "closes #3 for @someone"} {
				w.must(w.keep(summary))
				w.must(PublishRun(t.Context(), w.Project, "", w.options()))
			}
			pulls := w.server.Pulls()
			if len(pulls) != 1 || pulls[0].Base != "main" || !strings.Contains(pulls[0].Body, "someone") ||
				!strings.Contains(pulls[0].Body, "--max-tokens 2500000") ||
				w.there("rev-parse", pulls[0].Head) != w.git("rev-parse", pulls[0].Head) {
				t.Fatalf("%+v", pulls)
			}
			for _, live := range []string{"#3", "#7", "@someone"} {
				if strings.Contains(pulls[0].Title+pulls[0].Body, live) {
					t.Errorf("%s is live in %+v", live, pulls[0])
				}
			}

			yes, no := w.propose("yes"), w.propose("no")
			w.publish(yes, no)
			w.clone("reviewer").merge("yes", "squash")
			w.server.Settle(2, "merged", "maintainer")
			w.server.Settle(3, "closed", "maintainer")
			decided, err := Follow(t.Context(), w.Project)
			p := w.proposal("yes")
			if err != nil || len(decided) != 2 || p.State != state.ProposalApplied || p.Decided.By != "maintainer" ||
				p.Decided.Commit != w.there("rev-parse", "main") {
				t.Fatalf("%v, %+v, %+v", err, p, p.Decided)
			}
			if again := w.publish(yes, no); again[1].State != state.ProposalRejected || len(w.server.Pulls()) != 3 {
				t.Fatalf("a closed pull request came back: %+v", again)
			}
		})
	}
}

func TestARefusedTokenPushesNothing(t *testing.T) {
	w := newWorld(t, "Gitea")
	detail, err := CheckToken(t.Context(), w.Project)
	if err != nil || !strings.Contains(detail, "accepts the token from GITEA_TOKEN") {
		t.Fatal(detail, err)
	}
	t.Setenv("GITEA_TOKEN", "expired-dummy")
	w.must(w.keep("first"))
	_, checked := CheckToken(t.Context(), w.Project)
	err = PublishRun(t.Context(), w.Project, "", w.options())
	if !fault.IsUsage(err) || checked == nil || w.there("for-each-ref", "refs/heads/autosure") != "" {
		t.Fatal(err, checked)
	}
}

func TestAMergeIsRecognisedFromContent(t *testing.T) {
	for _, how := range []string{"merge", "squash", "rebase"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t, "")
			testrepo.Commit(t, w.Repo.Root, testrepo.Files{"unpushed": "mine"})
			w.publish(w.propose("p"))
			if files := w.there("ls-tree", "--name-only", "autosure/proposal/p"); files != ".autosure\nAGENTS.md" {
				t.Fatalf("the branch holds %q", files)
			}
			w.must(Sync(t.Context(), w.Project, w.options()))
			if p := w.proposal("p"); p.State != state.ProposalPending {
				t.Fatalf("before the merge: %+v", p)
			}
			w.clone("reviewer").merge("p", how)
			w.must(Sync(t.Context(), w.Project, w.options()))
			if p := w.proposal("p"); p.State != state.ProposalApplied || p.Decided.By != "reviewer" {
				t.Fatalf("%+v\n%s", p, &w.out)
			}
		})
	}
}

func TestPublishingAgainMendsAConflictButKeepsAReviewersEdit(t *testing.T) {
	w := newWorld(t, "")
	offers := []Offer{w.propose("a"), w.propose("b"), w.propose("c")}
	w.publish(offers...)
	reviewer := w.clone("reviewer")
	reviewer.merge("a", "squash")
	reviewer.git("switch", "-q", "autosure/proposal/c")
	testrepo.Write(t, reviewer.Repo.Root, testrepo.Files{"AGENTS.md": "reworded\n"})
	reviewer.git("commit", "-qa", "--amend", "--no-edit")
	reviewer.git("push", "-qf")
	w.publish(offers...)
	text := w.there("show", "autosure/proposal/b:AGENTS.md")
	if !strings.Contains(text, "Remember a.") || !strings.Contains(text, "Remember b.") {
		t.Errorf("b was not made again on main: %q", text)
	}
	if w.there("rev-parse", "autosure/proposal/c") != reviewer.git("rev-parse", "HEAD") {
		t.Error("the reviewer's commit was overwritten")
	}
}

func TestFollowAsksOnlyWhereAPersonOpenedAPullRequest(t *testing.T) {
	w := newWorld(t, "Gitea")
	w.publish(w.propose("p"))
	w.must(Push(t.Context(), w.Project, "", w.options()))
	other := w.clone("other")
	other.must(Sync(t.Context(), other.Project, other.options()))
	w.server.Settle(1, "closed", "")
	var calls atomic.Int32
	w.server.Intercept(func(http.ResponseWriter, *http.Request) bool { calls.Add(1); return false })
	for _, step := range []struct {
		in   *world
		asks bool
	}{{other, false}, {w, true}, {w, false}} {
		calls.Store(0)
		decided, err := Follow(t.Context(), step.in.Project)
		if err != nil || len(decided) > 0 != step.asks || calls.Load() > 0 != step.asks {
			t.Fatalf("want asks=%v: %d calls, %+v, %v", step.asks, calls.Load(), decided, err)
		}
	}
}

func TestAProposalWhoseApprovalWasUndoneWithGitGetsItsPullRequest(t *testing.T) {
	w := newWorld(t, "Gitea")
	offer := w.propose("p")
	w.must(w.Journal.Append(func(tx *state.Tx) error {
		approved := offer.Proposal
		approved.State, approved.Decided = state.ProposalApplied, &state.Decided{}
		tx.PutProposal(approved)
		return tx.Record(state.Event{Kind: state.EventApproval, Subject: "Apply p"})
	}))
	w.publish(offer)
	w.server.Settle(1, "closed", "maintainer")
	w.must(Sync(t.Context(), w.Project, w.options()))
	if p := w.proposal("p"); p.State != state.ProposalRejected {
		t.Fatalf("%+v", p)
	}
}
