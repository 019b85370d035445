package report

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

func TestCheckpointChangesNoSummary(t *testing.T) {
	saved := checkpoint(filepath.Join(t.TempDir(), "logs", "summary.json"))
	agree := func(what string, view state.View, run state.Run) {
		t.Helper()
		got, err := build(view, run, saved)
		if want := summarise(t, view, run); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: %v\n got %+v\nwant %+v", what, err, got, want)
		}
	}
	view, run := longRun(t, 1100, "x")
	for _, run.Last = range []int{20, 40, 41, 130, 599, 1100, 1100, 300} {
		agree("as the run grows, and shrinks", view, run)
	}
	if held := saved.load(view, run); held.Through != 272 {
		t.Errorf("the checkpoint holds %d rounds", held.Through)
	}
	run.Metric.Baseline = 5
	agree("with another baseline", view, run)
	for _, altered := range []int{0, 7, 0, 272} {
		view, run = journalOf(t, state.Run{Last: 300}, "goal", config.Options{}, func(n int) state.Round {
			return state.Round{Verdict: map[bool]state.Verdict{true: state.Kept, false: state.Reverted}[n == altered]}
		})
		agree("with an earlier round rewritten", view, run)
	}
	if err := os.WriteFile(string(saved), []byte(`{"Through": 27`), 0o600); err != nil {
		t.Fatal(err)
	}
	agree("with a damaged file", view, run)
}
