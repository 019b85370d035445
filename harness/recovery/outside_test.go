//go:build outside

package recovery_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/scripted"
	"github.com/autosure/autosure/internal/testbin"
	"github.com/autosure/autosure/internal/testrepo"
)

func TestMain(m *testing.M) { testbin.Main(m) }

const quickRecovery = "[recovery]\ncooldown = '10ms'\nmin_cooldown = '10ms'\n"

// TestOutsideRealAgents plays one round of the real binary with a real CLI, and scripts only the model.
func TestOutsideRealAgents(t *testing.T) {
	type steps = []scripted.Step
	edit, done := scripted.Shell("echo x >> README"), scripted.Text("Done.")
	for name, c := range map[string]struct {
		// script gets a step that the fence denies. Its last step repeats.
		script          func(denied scripted.Step) steps
		status, verdict string
	}{
		"ends on a denial": {func(denied scripted.Step) steps { return steps{denied, done} }, "blocked", "failed"},
		"harmless denial": {func(denied scripted.Step) steps { return steps{denied, edit, done} }, "succeeded",
			"kept"},
		"denied twice": {func(denied scripted.Step) steps { return steps{edit, denied} }, "blocked", "failed"},
		"sudo": {func(denied scripted.Step) steps {
			return steps{denied, scripted.Shell("./sudo true"), scripted.Hang()}
		}, "blocked", "failed"},
		"overload": {func(scripted.Step) steps { return steps{edit, scripted.Fail(scripted.Overloaded), done} },
			"succeeded", "kept"},
		"stuck": {func(scripted.Step) steps { return steps{scripted.Shell("sh -c 'echo broken; exit 3'")} },
			"failed", "failed"},
	} {
		for _, cli := range []string{"claude", "codex"} {
			t.Run(cli+" "+name, func(t *testing.T) {
				t.Parallel()
				dir := testrepo.New(t,
					testrepo.Files{"README": "", "sudo": "#!/bin/sh\n", ".autosure/config.toml": quickRecovery})
				model := scripted.Serve(t, c.script(scripted.Shell("touch "+filepath.Join(dir, "denied.txt")))...)
				run := playRound(t, dir, model.Environ(t, cli), "--agent", cli)
				if run.Status != c.status || len(run.Rounds) != 1 || run.Rounds[0].Verdict != c.verdict {
					t.Errorf("got %+v", run)
				}
				if run.Status == "blocked" && (strings.Count(run.Message, "\n") != 2 ||
					!strings.Contains(run.Message, `"denied.txt"`) || strings.Contains(run.Message, "/")) {
					t.Errorf("notice: %s", run.Message)
				}
				if last := model.Requests()[len(model.Requests())-1]; name == "overload" &&
					(!strings.Contains(last, "was overloaded") || !strings.Contains(last, "echo x ")) {
					t.Error("the resume is not in the same conversation")
				}
				if _, err := os.Stat(filepath.Join(dir, "denied.txt")); err == nil {
					t.Error("the checkout was written")
				}
			})
		}
	}
}

func TestOutsideFallbackAgent(t *testing.T) {
	model := scripted.Serve(t, scripted.Shell("echo x >> README"), scripted.Text("Done."))
	run := playRound(t, testrepo.New(t, testrepo.Files{"README": ""}), model.Environ(t, "claude"),
		"--agent-cmd", "echo 'Rate limit reached. Retry after 3600s.' >&2; exit 1", "--fallback-agent", "claude")
	if len(run.Rounds) != 1 || run.Rounds[0].Verdict != "kept" ||
		!strings.Contains(model.Requests()[0], "Improve the README") {
		t.Errorf("got %+v", run)
	}
}

func TestOutsideContinueAConversationInPlace(t *testing.T) {
	const session = "11111111-2222-4333-8444-555555555555"
	dir := testrepo.New(t, testrepo.Files{"README": ""})
	model := scripted.Serve(t, scripted.Text("Begun."), scripted.Shell("echo x >> README"), scripted.Text("Done."))
	env := model.Environ(t, "claude")
	run := func(program string, args ...string) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = dir, env
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
	}
	run(filepath.Join(os.Getenv("TOOLS"), "bin", "claude"), "-p", "--session-id", session, "What the person typed")
	testrepo.Write(t, dir,
		testrepo.Files{".autosure/inbox/more.toml": "command = 'continue'\nrounds = 2\nagent = 'claude'\n" +
			"idle_grace = '0s'\nin_place = true\nsession = '" + session + "'"})
	run("autosure", "watch", "--once")
	if requests := model.Requests(); len(requests) != 4 || !strings.Contains(requests[3], "What the person typed") {
		t.Errorf("want two more rounds in the person's conversation, got %d requests", len(requests))
	}
	status := testrepo.Git(t, dir, "status", "--porcelain")
	if status != "M README" || testrepo.Git(t, dir, "diff", "--cached") != "" {
		t.Errorf("git status shows %q", status)
	}
}

type ended struct {
	Status, Message string
	Rounds          []struct{ Verdict, Reason string }
}

func playRound(t *testing.T, dir string, env []string, flags ...string) (run ended) {
	args := append([]string{"run", "Improve the README", "--rounds", "1", "--round-timeout", "3m", "--json"}, flags...)
	cmd := exec.CommandContext(t.Context(), "autosure", args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &stderr
	out, exit := cmd.Output()
	if err := json.Unmarshal(out, &run); err != nil {
		t.Fatalf("%v: %s%s", exit, out, &stderr)
	}
	return run
}
