package state_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// keepAt is keep on a machine whose clock says when.
func (s side) keepAt(when time.Time, id state.ID, summary string) {
	s.t.Helper()
	s.keep(id, summary)
	s.rewriteTip(func(_ git.Hash, commit *git.Commit) { commit.When = when })
}

func (s side) rewriteTip(change func(git.Hash, *git.Commit)) {
	s.t.Helper()
	tip, err := s.Repo.Ref(state.Branch)
	s.must(err)
	commit, err := s.Repo.ReadCommit(tip)
	s.must(err)
	change(tip, &commit)
	rewritten, err := s.Repo.WriteCommit(commit)
	s.must(err)
	s.must(s.Repo.UpdateRefs(git.RefUpdate{Name: state.Branch, Old: tip, New: rewritten}))
}

func (s side) events(ref string) []string {
	subjects := strings.Split(s.git("log", "--reverse", "--format=%s", ref), "\n")
	return slices.DeleteFunc(subjects, func(subject string) bool { return strings.HasPrefix(subject, "Keep ") })
}

// git rev-list A ^B goes by dates, and lists shared commits too if enough of B's are older than those.
func TestJoinDoesNotGoByDates(t *testing.T) {
	a, b := twoSides(t)
	a.keep("x", "s")
	b.join(a)
	b.keep("x", "b")
	for i := range 8 {
		a.keepAt(time.Now().Add(-time.Hour), "old", fmt.Sprint("a", i))
	}
	if joined := b.join(a); joined.Gained != 8 || len(joined.Forks) > 0 {
		t.Errorf("%+v", joined)
	}
	if got := strings.Join(b.events(state.Branch), " "); got != "s a0 a1 a2 a3 a4 a5 a6 a7 b" {
		t.Errorf("events: %s", got)
	}
}

// Earlier releases go by dates, so an old run that is pushed late must not turn them back.
func TestAReplayedEventIsCommittedNowAndKeepsItsAuthorDate(t *testing.T) {
	a, b := twoSides(t)
	a.keep("new", "a")
	b.keep("old", "b")
	b.rewriteTip(func(_ git.Hash, commit *git.Commit) {
		commit.When, commit.Authored = time.Unix(1e9, 0), time.Unix(1e9, 0)
	})
	b.join(a)
	dates := strings.Fields(b.git("log", "--format=%at %ct", state.Branch))
	if dates[0] != "1000000000" || dates[1] < dates[3] {
		t.Errorf("author and commit dates, newest first: %v", dates)
	}
}

func TestJoinTakesAnEventThatTheOtherSideHasTwice(t *testing.T) {
	a, b := twoSides(t)
	a.keep("one", "a")
	a.rewriteTip(func(hash git.Hash, commit *git.Commit) {
		commit.Parents, commit.Message = []git.Hash{hash}, commit.Message+"Autosure-Origin: "+string(hash)+"\n"
	})
	for i := range 3 {
		b.keep("own", fmt.Sprint("b", i))
	}
	_, err := b.tryJoin(a)
	b.must(err)
	b.wantRun("one", "a")
}

// Two clones with wrong clocks work on runs of their own, and at random sync or push one of them.
func TestSharingLosesDoublesAndLeaksNoEvent(t *testing.T) {
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 0))
		a, b := twoSides(t)
		remote, _ := twoSides(t)
		remote.keep("first", "first")
		made := map[state.ID][]string{"first": {"first"}}
		pushed := map[state.ID][]string{"first": {"first"}}
		want := func(s side, runs map[state.ID][]string) {
			t.Helper()
			got := map[state.ID][]string{}
			for _, event := range s.events(state.Branch) {
				id, _, _ := strings.Cut(event, ".")
				got[state.ID(id)] = append(got[state.ID(id)], event)
			}
			if fmt.Sprint(got) != fmt.Sprint(runs) {
				t.Fatalf("seed %d:\n got %v\nwant %v", seed, got, runs)
			}
		}
		for range 20 {
			which := random.IntN(2)
			s, id := []side{a, b}[which], state.ID(fmt.Sprintf("r%d%d", which, random.IntN(2)))
			when := time.Now().Add(-time.Duration(random.IntN(100)) * time.Hour)
			for range 1 + random.IntN(8) {
				made[id] = append(made[id], fmt.Sprintf("%s.%d", id, len(made[id])))
				s.keepAt(when, id, made[id][len(made[id])-1])
			}
			if joined, err := s.tryJoin(remote); err != nil || len(joined.Forks) > 0 {
				t.Fatalf("seed %d: %+v, %v", seed, joined, err)
			}
			known := map[state.ID][]string{}
			for id := range made {
				if strings.HasPrefix(string(id), fmt.Sprint("r", which)) {
					known[id] = made[id]
				} else if pushed[id] != nil {
					known[id] = pushed[id]
				}
			}
			want(s, known)
			if random.IntN(2) == 0 {
				s.pushTo(remote, id)
				pushed[id] = made[id]
				want(remote, pushed)
			}
		}
	}
}

func (s side) pushTo(remote side, id state.ID) {
	s.t.Helper()
	view, err := s.Journal.View()
	s.must(err)
	theirs := git.Hash(s.git("rev-parse", "refs/fetched/state"))
	excerpt, err := view.Excerpt(s.t.Context(), theirs, func(event state.Event) bool { return event.Run == id })
	s.must(err)
	s.must(s.Repo.UpdateRefs(git.RefUpdate{Name: "refs/fetched/state", Old: theirs, New: excerpt}))
	s.git("push", "-q", remote.Repo.Root, "refs/fetched/state:"+state.Branch)
}
