//go:build outside

package agent_test

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/internal/scripted"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
)

const (
	brokenSum = "package sum\n\nfunc Sum(a, b int) int { return a - b }\n"
	sumTest   = "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(2, " +
		"3) != 5 {\n\t\tt.Fatal(\"2 and 3 do not make 5\")\n\t}\n}\n"
)

type runResult struct {
	Status, Branch string
	Usage          state.Usage
	Rounds         []struct{ Verdict, Summary string }
}

// TestOutsideRun has real CLIs repair a Go project through the built binary.
func TestOutsideRun(t *testing.T) {
	binary := build(t, t.TempDir())
	cache, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	repair := func(t *testing.T, cli string, model *scripted.Server) runResult {
		t.Helper()
		dir := testrepo.New(t, testrepo.Files{
			"go.mod": "module example.com/sum\n\ngo 1.22\n", "sum.go": brokenSum, "sum_test.go": sumTest,
			".autosure/config.toml": "[recovery]\ncooldown = \"10ms\"\nmin_cooldown = \"10ms\"\n",
		})
		run := exec.CommandContext(t.Context(), binary, "run", "fix the failing tests", "--verify", "go test ./...",
			"--agent", cli, "--review", "off", "--json")
		var progress strings.Builder
		run.Dir, run.Stderr = dir, &progress
		run.Env = append(model.Environ(t, cli), "GOCACHE="+strings.TrimSpace(string(cache)))
		out, err := run.Output()
		var result runResult
		if err != nil || json.Unmarshal(out, &result) != nil || result.Status != "succeeded" {
			t.Fatalf("%v\n%s%s", err, &progress, out)
		}
		t.Log(progress.String())
		if kept := testrepo.Git(t, dir, "show", result.Branch+":sum.go"); !strings.Contains(kept, "a + b") {
			t.Errorf("the run's branch holds:\n%s", kept)
		}
		own, _ := os.ReadFile(filepath.Join(dir, "sum.go"))
		if string(own) != brokenSum || testrepo.Git(t, dir, "status", "--porcelain") != "" {
			t.Error("the checkout has changed")
		}
		return result
	}
	edit := func(operator string) scripted.Step {
		return scripted.Shell("sed 's/a . b }/a " + operator + " b }/' sum.go > next && mv next sum.go")
	}

	t.Run("claude repairs in two rounds", func(t *testing.T) {
		model := scripted.Serve(t, edit("*"), scripted.Text("Multiply instead.\nAUTOSURE: done"),
			edit("+"), scripted.Shell("go test ./..."), scripted.Text("Add the numbers.\nAUTOSURE: done"))
		result, requests := repair(t, "claude", model), model.Requests()
		if len(result.Rounds) != 2 || result.Rounds[0].Verdict != "carried" || result.Rounds[1].Verdict != "kept" {
			t.Fatalf("rounds %+v", result.Rounds)
		}
		if len(requests) != 5 || !strings.Contains(requests[2], "2 and 3 do not make 5") ||
			!strings.Contains(requests[4], `ok  \texample.com/sum`) {
			t.Errorf("want five requests, which show the model the failing test and then its own passing one; got %d",
				len(requests))
		}
		if result.Usage.Tokens != 5*scripted.CallTokens || result.Usage.Cost == nil {
			t.Errorf("usage %+v", result.Usage)
		}
	})

	t.Run("codex survives a failure", func(t *testing.T) {
		model := scripted.Serve(t, edit("+"), scripted.Fail(scripted.Overloaded),
			scripted.Text("Add the numbers.\nAUTOSURE: done"))
		result, requests := repair(t, "codex", model), model.Requests()
		if len(result.Rounds) != 1 || result.Rounds[0].Verdict != "kept" {
			t.Fatalf("rounds %+v", result.Rounds)
		}
		if len(requests) != 3 || !strings.Contains(requests[2], "mv next sum.go") {
			t.Errorf("want three requests, the last of which continues the conversation; got %d", len(requests))
		}
		if result.Usage.Tokens != 2*scripted.CallTokens || result.Usage.Cost != nil {
			t.Errorf("usage %+v", result.Usage)
		}
	})

	for _, cli := range []string{"claude", "codex"} {
		t.Run(cli+" yields to a person in place", func(t *testing.T) { yields(t, binary, cli) })
		t.Run(cli+" resumes a person's turn", func(t *testing.T) { resumesTheirs(t, binary, cli) })
	}
}

// yields attaches a run to a person's conversation. They type there while it pauses after a round.
func yields(t *testing.T, binary, cli string) {
	person := newLive(t, cli, agent.Options{Name: cli})
	conversation := person.play(agent.Turn{Prompt: "Tidy the project."}, scripted.Text("Begun.")).Conversation
	person.model.Script(scripted.Shell("echo tidy > notes.txt"), scripted.Text("Tidied."))
	run := exec.CommandContext(t.Context(), binary, "run", "keep tidying", "--agent", cli, "--in-place", "--session",
		conversation.ID,
		"--rounds", "3", "--idle-grace", "2m", "--json")
	var stdout strings.Builder
	run.Dir, run.Stdout = person.dir, &stdout
	progress, err := run.StderrPipe()
	if err != nil || run.Start() != nil {
		t.Fatalf("cannot start autosure: %v", err)
	}
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		t.Log(lines.Text())
		if strings.HasPrefix(lines.Text(), "round 1 ") {
			requests := person.model.Requests()
			if len(requests) != 2 || !strings.Contains(requests[0], "Tidy the project.") {
				t.Errorf("want two requests that continue the conversation, got %d", len(requests))
			}
			person.play(agent.Turn{Prompt: "Wait, I take over.", Conversation: conversation}, scripted.Text("Yes."))
		}
	}
	_ = run.Wait() // the result says how it ended
	var result runResult
	if err := json.Unmarshal([]byte(stdout.String()), &result); err != nil || result.Status != "stopped" ||
		len(result.Rounds) != 1 ||
		result.Usage.Tokens != 2*scripted.CallTokens || len(person.model.Requests()) != 1 {
		t.Errorf("want a run that stopped after its one round, got %s", &stdout)
	}
}

// resumesTheirs stands by in a person's conversation, where a turn of theirs fails. The resume is
// then stopped half-way, which must not keep a later round from starting.
func resumesTheirs(t *testing.T, binary, cli string) {
	person := newLive(t, cli, agent.Options{Name: cli})
	conversation := person.play(agent.Turn{Prompt: "Hello."}, scripted.Text("Hello.")).Conversation
	testrepo.Write(t, person.dir,
		testrepo.Files{".autosure/config.toml": "[recovery]\ncooldown = '10ms'\nmin_cooldown = '10ms'\n"})
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	autosure := func(args ...string) *exec.Cmd {
		return exec.CommandContext(ctx, binary, append([]string{"-C", person.dir}, args...)...)
	}
	run := autosure("run", "--agent", cli, "--in-place", "--session", conversation.ID, "--json")
	progress, err := run.StderrPipe()
	if err != nil || run.Start() != nil {
		t.Fatalf("cannot start autosure: %v", err)
	}
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		t.Log(lines.Text())
		if !strings.HasPrefix(lines.Text(), "Following") {
			continue
		}
		person.play(agent.Turn{Prompt: "Tidy the project.", Conversation: conversation},
			scripted.Fail(scripted.Overloaded), scripted.Hang())
		select {
		case <-person.model.Hanging:
		case <-ctx.Done():
			t.Fatal("the failed turn was not resumed")
		}
		r := person.model.Requests()
		if len(r) != 2 || !strings.Contains(r[1], "Tidy the project.") || !strings.Contains(r[1], "was overloaded") {
			t.Errorf("want the person's request and then its resume, got %d requests", len(r))
		}
		if out, err := autosure("stop").CombinedOutput(); err != nil {
			t.Fatalf("stop: %v\n%s", err, out)
		}
	}
	_ = run.Wait() // it was stopped
	person.model.Script(scripted.Shell("echo tidy > notes.txt"), scripted.Text("Tidied."))
	out, err := autosure("resume", "--rounds", "1").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "round 2 kept") {
		t.Errorf("resume: %v\n%s", err, out)
	}
}
