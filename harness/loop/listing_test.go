package loop

import (
	"slices"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
)

// replan gives each item's status and name once the run has taken up a version of its plan.
func replan(t *testing.T, source string, batch state.Batch, items []state.Item) (after []state.Item, lines []string) {
	t.Helper()
	_, event, err := readPlan([]byte(source), batch, items)
	if err != nil {
		t.Fatal(err)
	}
	_, actions := run.Next(run.State{Run: state.Run{Batch: batch}}, event, time.Now())
	after = withSaved(items, actions)
	for _, item := range after {
		lines = append(lines, string(item.Status)+" "+item.Under+"/"+item.Name)
	}
	return after, lines
}

func TestARunOfTheFirstReleaseKeepsOneTaskForEachBox(t *testing.T) {
	const under = "\n\n(In the plan under: Task 1: a)"
	items := []state.Item{
		{N: 1, Name: "one", Task: "one" + under, Status: state.ItemDone},
		{N: 2, Name: "password=[REDACTED]", Task: "password=[REDACTED]" + under, Status: state.ItemPending},
		{N: 3, Name: "* spare", Task: "* spare" + under, Status: state.ItemPending},
	}
	source := "### Task 1: a\n- [ ] one\n- [ ] password=hunter22\n- [ ]* spare\n"
	_, got := replan(t, source, state.Batch{Total: 3, Done: 1}, items)
	want := []string{"done Task 1: a/one", "pending Task 1: a/password=[REDACTED]", "pending Task 1: a/* spare"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestATaskIsKnownByItsWordsWhenOthersComeBeforeIt(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          []string
	}{
		{
			"### Task 1: store\n- [ ] a\n", "### Task 1: parse\n- [ ] b\n### Task 2: store\n- [ ] a\n",
			[]string{"done /Task 2: store", "pending /Task 1: parse"},
		},
		{
			"### Task 1: store\n- [ ] a\n", "### Task 1: store\n- [ ] a\n- [ ] a new step\n",
			[]string{"pending /Task 1: store"},
		},
		{
			"## B\n- [ ] run the tests\n", "## A\n- [ ] run the tests\n## B\n- [ ] run the tests\n",
			[]string{"done B/run the tests (2)", "pending A/run the tests"},
		},
		{"- [ ] a\n- [ ] b\n", "- [ ] a\n- [~] b\n", []string{"done /a", "removed /b"}},
	} {
		items, _ := replan(t, c.before, state.Batch{}, nil)
		items[0].Status = state.ItemDone
		_, got := replan(t, c.after, state.Batch{Total: len(items), Done: 1, Unit: "box"}, items)
		if !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q", c.after, got)
		}
	}
}
