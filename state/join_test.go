package state_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
)

// side is one clone in a test of Join.
type side struct {
	*state.Project
	t *testing.T
}

func twoSides(t *testing.T) (a, b side) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	first, second := testrepo.New(t, testrepo.Files{"f": "0"}), filepath.Join(t.TempDir(), "b")
	testrepo.Git(t, first, "clone", "-q", ".", second)
	open := func(dir string) side {
		project, err := state.OpenProject(dir)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { project.Close() })
		return side{project, t}
	}
	return open(first), open(second)
}

func (s side) git(args ...string) string { return testrepo.Git(s.t, s.Repo.Root, args...) }

func (s side) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// keep records a kept round, and starts the run if it is new.
func (s side) keep(id state.ID, summary string) {
	s.t.Helper()
	s.must(s.Journal.Append(func(tx *state.Tx) error {
		run, err := tx.Run(id)
		old := run.Head
		if err != nil {
			base := git.Hash(s.git("rev-parse", "HEAD"))
			run = state.Run{ID: id, Base: base, Head: base, Started: time.Now()}
			s.must(tx.MakeLatest(id))
		}
		head, err := s.Repo.WriteCommit(git.Commit{Parents: []git.Hash{run.Head}, Message: summary})
		s.must(err)
		run.Head, run.Attempts, run.Last = head, head, run.Last+1
		run.Notes++
		tx.PutNote(run.ID, state.Note{N: run.Notes, Action: summary})
		tx.PutRun(run)
		tx.PutRound(id, state.Round{N: run.Last, Summary: summary})
		tx.Move(git.RefUpdate{Name: run.Ref(), Old: old, New: head})
		tx.Move(git.RefUpdate{Name: run.AttemptsRef(), Old: old, New: head})
		return tx.Record(state.Event{Kind: state.EventRound, Subject: summary, Run: id})
	}))
}

func (s side) tryJoin(other side) (state.Joined, error) {
	s.git("fetch", "-q", other.Repo.Root, "+refs/heads/autosure/*:refs/fetched/*")
	return s.Journal.Join(s.t.Context(), s.Home, git.Hash(s.git("rev-parse", "refs/fetched/state")), nil)
}

func (s side) join(other side) state.Joined {
	s.t.Helper()
	joined, err := s.tryJoin(other)
	s.must(err)
	s.git("merge-base", "--is-ancestor", "refs/fetched/state", state.Branch)
	if merges := s.git("rev-list", "--merges", state.Branch); merges != "" {
		s.t.Fatalf("the journal is not linear: %s", merges)
	}
	return joined
}

// wantRun checks that a run's rounds, notes and branch all tell the same story.
func (s side) wantRun(id state.ID, want string) {
	s.t.Helper()
	view, run, err := s.Find(string(id))
	s.must(err)
	rounds, err := view.Rounds(id, 1, 99)
	s.must(err)
	notes, err := view.Notes(run, 99)
	s.must(err)
	var fromRounds, fromNotes []string
	for i := range rounds {
		fromRounds, fromNotes = append(fromRounds, rounds[i].Summary), append(fromNotes, notes[i].Action)
	}
	for _, got := range [][]string{
		fromRounds, fromNotes, strings.Fields(s.git("log", "--reverse", "--format=%s", "HEAD.."+run.Ref())),
	} {
		if strings.Join(got, " ") != want {
			s.t.Errorf("%s has %q, want %q", id, got, want)
		}
	}
	recent, _ := view.Recent()
	if !slices.Contains(recent, id) || s.git("rev-parse", run.AttemptsRef()) != string(run.Attempts) {
		s.t.Errorf("%s is not among %v, or its attempts are elsewhere", id, recent)
	}
}

func TestJoinKeepsEveryEventOfBoth(t *testing.T) {
	a, b := twoSides(t)
	for i := range 3 { // The first time, the two journals have no commit in common.
		a.keep("one", fmt.Sprint("a", i))
		b.keep("two", fmt.Sprint("b", i))
		if joined := b.join(a); joined.Gained != 1 || len(joined.Forks)+len(joined.Contested) > 0 {
			t.Fatalf("%+v", joined)
		}
		a.join(b)
	}
	for _, s := range []side{a, b} {
		s.wantRun("one", "a0 a1 a2")
		s.wantRun("two", "b0 b1 b2")
		if got := s.git("log", "--reverse", "--format=%s", state.Branch); got != "a0\nb0\na1\nb1\na2\nb2" {
			t.Errorf("events: %q", got)
		}
	}
	if joined := a.join(b); joined.Gained != 0 {
		t.Errorf("joining again: %+v", joined)
	}
}

func TestJoinDoesNotRewriteALongerJournal(t *testing.T) {
	a, b := twoSides(t)
	for i := range 4 {
		b.keep("own", fmt.Sprint("b", i))
	}
	for i := range 2 {
		before := b.git("rev-parse", state.Branch)
		a.keep("one", fmt.Sprint("a", i))
		if joined, err := b.tryJoin(a); err != nil || joined.Gained != 1 {
			t.Fatalf("%+v, %v", joined, err)
		}
		b.git("merge-base", "--is-ancestor", before, state.Branch)
	}
	if _, latest, _ := b.Find(""); latest.ID != "own" {
		t.Errorf("the latest run is %s", latest.ID)
	}
	b.wantRun("one", "a0 a1")
	b.keep("one", "b")
	a.join(b)
	a.wantRun("one", "a0 a1 b")
}

func TestJoinForksARunThatBothWroteTo(t *testing.T) {
	for name, shared := range map[string]string{"the same id": "", "the same run": "s "} {
		t.Run(name, func(t *testing.T) {
			a, b := twoSides(t)
			if shared != "" {
				a.keep("x", "s")
				b.join(a)
			}
			a.keep("x", "a1")
			b.keep("x", "b1")
			b.keep("x", "b2")
			_, before, _ := b.Find("x")
			b.must(b.Home.SaveLocal(before, state.Local{Options: config.Options{Holdout: "mine"}}))

			joined := b.join(a)
			if len(joined.Forks) != 1 {
				t.Fatalf("%+v", joined)
			}
			as := joined.Forks[0].As
			a.join(b)
			for _, s := range []side{a, b} {
				s.wantRun("x", shared+"a1")
				s.wantRun(as, shared+"b1 b2")
			}
			_, after, _ := b.Find("")
			if local, _, _ := b.Home.Local(after); after.ID != as || local.Options.Holdout != "mine" {
				t.Errorf("the latest is %s, with the settings %+v", after.ID, local)
			}
			got := a.git("log", "--format=%s", "--grep=^Autosure-Run: "+string(as), state.Branch)
			if !strings.HasSuffix(got, "b2\nb1") {
				t.Errorf("events of the fork: %q", got)
			}
		})
	}
}

func TestJoinKnowsAnEventThatCameBackReplayed(t *testing.T) {
	a, b := twoSides(t)
	a.keep("one", "a1")
	b.keep("two", "b1")
	unjoined := b.git("rev-parse", state.Branch)
	b.join(a)
	a.join(b)
	b.git("update-ref", state.Branch, unjoined) // as a third clone that has only the original
	if joined := b.join(a); len(joined.Forks) > 0 || b.git("rev-list", "--count", state.Branch) != "2" {
		t.Fatalf("%+v:\n%s", joined, b.git("log", "--oneline", state.Branch))
	}
}

func TestJoinLeavesAHostedRunAloneAndStartsNothing(t *testing.T) {
	a, b := twoSides(t)
	a.keep("x", "s")
	b.join(a)
	a.keep("x", "a1")
	held, err := b.Home.RunLock("x").Take("test")
	b.must(err)
	if _, err := b.tryJoin(a); !errors.Is(err, state.ErrHostedHere) {
		t.Fatal(err)
	}
	b.wantRun("x", "s")
	held.Release(false) // as when its process is killed
	b.join(a)
	b.wantRun("x", "s a1")
	if ids := b.Home.Unfinished(); len(ids) > 0 {
		t.Errorf("a watcher would resume %v", ids)
	}
}

func TestJoinKeepsThisMachinesPause(t *testing.T) {
	a, b := twoSides(t)
	a.must(a.Journal.Append(func(tx *state.Tx) error {
		tx.PutWatcher(b.Home, state.Watcher{Denials: 3}) // two runners can have one name and path
		return tx.Record(state.Event{Subject: "Pause"})
	}))
	b.join(a)
	view, _ := b.Journal.View()
	if watcher, err := view.Watcher(b.Home); err != nil || watcher.Paused() {
		t.Fatalf("%+v, %v", watcher, err)
	}
}

func TestJoinSettlesTwoDecisionsOnAProposal(t *testing.T) {
	a, b := twoSides(t)
	put := func(s side, p state.Proposal) {
		s.must(s.Journal.Append(func(tx *state.Tx) error {
			tx.PutProposal(p)
			return tx.Record(state.Event{Subject: p.ID})
		}))
	}
	for _, id := range []string{"p", "q"} {
		put(a, state.Proposal{ID: id, State: state.ProposalPending})
	}
	b.join(a)
	put(a, state.Proposal{ID: "p", State: state.ProposalApplied})
	put(b, state.Proposal{ID: "p", State: state.ProposalRejected})
	put(a, state.Proposal{ID: "q", State: state.ProposalRejected})
	put(b, state.Proposal{ID: "q", State: state.ProposalPending, PullRequest: "address"})
	joined := b.join(a)
	view, _ := b.Journal.View()
	p, _ := view.Proposal("p")
	q, _ := view.Proposal("q")
	if p.State != state.ProposalApplied || q.State != state.ProposalRejected || q.PullRequest != "address" ||
		len(joined.Contested) != 1 {
		t.Fatalf("%+v\n%+v\n%+v", p, q, joined)
	}
}
