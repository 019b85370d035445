package check_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// files maps paths to their words. An empty content deletes the file.
type files map[string]string

// scripted is an Executor for a made-up language. The file lib lists features. Each word of a file in
// tests/ is a test, which passes if lib has that feature. The test "race" fails by chance if lib has that word.
type scripted struct {
	repo   *git.Repo
	random *rand.Rand
	// flake and race are chances of failure. A flake strikes one of flakyTests tests, or with none names no test.
	flake, race float64
	flakyTests  int
	runs        int
	lostRace    bool
}

func (s *scripted) Explain(context.Context, git.Hash, check.Command, check.Output) (*fact.Fact, error) {
	return nil, nil
}

func (s *scripted) words(tree git.Hash, path string) []string {
	entry, err := s.repo.Lookup(tree, path)
	if err != nil {
		return nil
	}
	data, _ := s.repo.ReadBlob(entry.Hash)
	return strings.Fields(string(data))
}

func (s *scripted) Run(_ context.Context, commit git.Hash, cmd check.Command) (output check.Output, err error) {
	s.runs++
	tree, err := s.repo.TreeOf(commit)
	if err != nil {
		return output, err
	}
	report := func(name string, passed bool) {
		word := "PASS"
		if !passed {
			word, output.ExitCode = "FAIL", 1
		}
		output.Both += fmt.Sprintf("--- %s: Test_%s (0.00s)\n", word, name)
	}
	lib, skipped := s.words(tree, "lib"), s.words(tree, "conftest.py")
	entries, err := s.repo.ReadDir(tree, "tests")
	for _, entry := range entries {
		for _, test := range s.words(tree, "tests/"+entry.Name) {
			switch {
			case slices.Contains(skipped, test), cmd.Item != "" && cmd.Item != test:
			case test == "race":
				lost := slices.Contains(lib, test) && s.random.Float64() < s.race
				s.lostRace = s.lostRace || lost
				report(test, !lost)
			default:
				report(test, slices.Contains(lib, test))
			}
		}
	}
	if s.random.Float64() < s.flake {
		report(fmt.Sprint("flaky", s.random.IntN(max(s.flakyTests, 1))), false)
	}
	if s.flakyTests == 0 {
		output.Both = ""
	}
	return output, err
}

// rig takes changes through the real list of checks, and keeps the run's record as the loop does.
type rig struct {
	testing.TB
	*scripted
	base git.Hash
	opts config.Options
	list check.List
	run  state.Run
	item string
}

func newRig(t testing.TB, base files) *rig {
	repo, err := git.Open(testrepo.New(t, nil))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { repo.Close() })
	r := &rig{TB: t, scripted: &scripted{repo: repo, random: rand.New(rand.NewPCG(1, 2)), flakyTests: 1}}
	r.base, r.opts.Verify = r.commit("", base), "true"
	return r
}

func (r *rig) must(hash git.Hash, err error) git.Hash {
	if err != nil {
		r.Fatal(err)
	}
	return hash
}

func (r *rig) commit(parent git.Hash, changed files) git.Hash {
	var edits []git.Edit
	for path, content := range changed {
		edits = append(edits, git.Edit{Path: path, Data: []byte(content), Delete: content == ""})
	}
	commit := git.Commit{Message: "Change\n"}
	if parent != "" {
		commit.Tree, commit.Parents = r.must(r.repo.TreeOf(parent)), []git.Hash{parent}
	}
	commit.Tree = r.must(r.repo.EditTree(commit.Tree, edits))
	return r.must(r.repo.WriteCommit(commit))
}

func (r *rig) judge(occasion check.Occasion, commit git.Hash) check.Result {
	r.runs = 0
	result, err := r.list.Judge(r.Context(), check.Candidate{
		Occasion: occasion, Commit: commit, Run: r.run, Item: r.item,
		Tree: r.must(r.repo.TreeOf(commit)), KeptTree: r.must(r.repo.TreeOf(r.run.Head)),
	})
	if err != nil {
		r.Fatal(err)
	}
	r.run.Flaky = append(r.run.Flaky, result.Flaky...)
	if result.Passed() || occasion == check.Rehearsal {
		r.run.Counts = result.Counts
	}
	return result
}

// start begins a new run, with its rehearsal.
func (r *rig) start() {
	suite, err := check.NewSuite(r.repo, r.base, r.opts)
	if err != nil {
		r.Fatal(err)
	}
	r.list, r.run = suite.For(check.Tools{Workspace: r.scripted}), state.Run{Base: r.base, Head: r.base}
	r.run.Repair = !r.judge(check.Rehearsal, r.base).Passed()
}

func (r *rig) round(changed files) check.Result {
	commit := r.commit(r.run.Head, changed)
	result := r.judge(check.Round, commit)
	if result.Passed() {
		r.run.Head, r.run.Kept, r.run.Repair = commit, r.run.Kept+1, r.run.Repair && len(r.opts.Each) > 0
		if result.NewReference {
			r.run.Reference = commit
		}
	}
	return result
}
