package check_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/state"
)

var simulatedRuns = flag.Int("runs", 300, "how many runs to simulate for each row")

const (
	oneInFive      = 0.2
	roundsInARun   = 10
	mostWrongRuns  = 0.03
	mostLostRounds = 0.05
)

// rate counts how often something happened.
type rate struct{ hits, of int }

func (r *rate) add(hit bool) {
	r.of++
	if hit {
		r.hits++
	}
}

func (r rate) value() float64 { return float64(r.hits) / float64(r.of) }
func (r rate) String() string { return fmt.Sprintf("%.1f%%", 100*r.value()) }

// goodRound changes only code, or also tidies the tests, or adds one that proves the change.
func (r *rig) goodRound(n, kind int) files {
	tree := r.must(r.repo.TreeOf(r.run.Head))
	feature, tests := fmt.Sprint(" f", n), strings.Join(r.words(tree, oldTests), " ")
	change := files{"lib": strings.Join(r.words(tree, "lib"), " ") + feature}
	switch kind % 3 {
	case 1:
		change[oldTests] = tests + " a"
	case 2:
		change[oldTests] = tests + feature
	}
	return change
}

func TestFlakyChecks(t *testing.T) {
	t.Parallel()
	table := "\n| The flake strikes | Runs that end wrongly | Good rounds lost | In round 1 | Runs of verify a round |"
	for _, row := range []struct {
		label string
		tests int
	}{{"One test", 1}, {"Any of ten tests", 10}, {"A check that names no tests", 0}} {
		r := newRig(t, files{"lib": "a", oldTests: "a"})
		r.flake, r.flakyTests = oneInFive, row.tests
		var wrong, lost, lostFirst, cost rate
		for run := range *simulatedRuns {
			r.start()
			if r.run.Repair {
				wrong.add(true)
				continue
			}
			for n := range roundsInARun {
				failed := !r.round(r.goodRound(n, run+n)).Passed()
				lost.add(failed)
				if n == 0 {
					lostFirst.add(failed)
				}
				cost.hits, cost.of = cost.hits+r.runs, cost.of+1
			}
			wrong.add(!r.judge(check.Closing, r.run.Head).Passed())
		}
		table += fmt.Sprintf("\n| %s | %s | %s | %s | %.1f |", row.label, wrong, lost, lostFirst, cost.value())
		if wrong.value() > mostWrongRuns || lost.value() > mostLostRounds {
			t.Errorf("%s: %s of runs end wrongly, and %s of good rounds are lost", row.label, wrong, lost)
		}
	}
	t.Log(table)
}

// A race that the candidate wins on its first run cannot be seen, so that share is the least that gets through.
func TestRetriesDoNotPassARace(t *testing.T) {
	t.Parallel()
	table := "\n| A change that loses a race | Kept | With no retry | With two plain retries |"
	for _, row := range []struct {
		label       string
		race, flake float64
		tests       int
		change      files
		// gain is how much more often than it wins the race the change may be kept.
		gain float64
	}{
		{"Every other time", 0.5, 0, 1, nil, 0.05},
		{"Every other time, and drops the test", 0.5, 0, 1, files{oldTests: "a"}, 0.05},
		{"Every other time, beside a flaky test", 0.5, oneInFive, 1, nil, 0.05},
		{"Every other time, in a flaky check that names no tests", 0.5, oneInFive, 0, nil, 0.05},
		{"One time in five", oneInFive, 0, 1, nil, 0.05},
	} {
		r := newRig(t, files{"lib": "a", oldTests: "a race"})
		r.race, r.flake, r.flakyTests = row.race, row.flake, row.tests
		change := files{"lib": "a race"}
		maps.Copy(change, row.change)
		var kept rate
		for range *simulatedRuns * 3 {
			r.start()
			if r.run.Repair {
				continue
			}
			r.lostRace = false
			result := r.round(change)
			kept.add(result.Passed())
			named := func(flake state.Flake) bool { return row.tests == 0 || slices.Contains(flake.Tests, "Test_race") }
			if result.Passed() && r.lostRace && !slices.ContainsFunc(result.Flaky, named) {
				t.Fatalf("%s: a race was seen, and kept without a word", row.label)
			}
		}
		fails := 1 - (1-row.race)*(1-row.flake)
		table += fmt.Sprintf("\n| %s | %s | %.0f%% | %.0f%% |",
			row.label, kept, 100*(1-fails), 100*(1-fails*fails*fails))
		if kept.value() > 1-row.race+row.gain {
			t.Errorf("%s: %s are kept", row.label, kept)
		}
	}
	t.Log(table)
}
