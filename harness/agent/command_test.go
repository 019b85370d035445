package agent_test

import (
	"context"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/internal/scripted"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
)

func TestCommandOutcomes(t *testing.T) {
	const prompt = "Is it fixed?\nWhen it is, end with this line:\n\nAUTOSURE: done\n"
	for _, c := range []struct {
		script         string
		cause          state.Cause
		done, question bool
	}{
		{script: `echo fixed; echo 'AUTOSURE: done'`, done: true},
		{script: `printf 'AUTOSURE: done\r\n\r\n'`, done: true},
		{script: `echo 'AUTOSURE: done'; echo 'or not'`},
		{script: `echo 'I will say AUTOSURE: done'`},
		{script: `echo '**Autosure: Done.**'`, done: true},
		{script: "printf 'Fixed.\\n```text\\nAUTOSURE: done\\n```\\n'", done: true},
		{script: "printf '```\\nAUTOSURE: done\\nor not\\n```\\n'"},
		{script: `cat`},
		{script: `tail -n 3 "$AUTOSURE_PROMPT_FILE"`},
		{script: `cat; echo 'AUTOSURE: done'`, done: true},
		{script: `head -n 1`},
		{script: `echo 'AUTOSURE: done'; exit 1`, cause: state.CauseAgent},
		{script: `echo 'Which database should I use?'`, question: true},
		{script: `printf '用哪个数据库？\n1. SQLite\n2. Postgres\n'`, question: true},
		{script: `printf 'Why did it fail?\nA typo, now fixed.\n'`},
		{script: `echo 'usage limit: Permission denied' | tee /dev/stderr`},
		{script: `echo "You've hit your limit · resets 11pm (UTC)"; exit 1`, cause: state.CauseRateLimit},
		{script: `echo 'Invalid API key'; echo 'shutting down' >&2; exit 1`, cause: state.CauseAuth},
		{script: `echo 'rate limit reached'; echo 'tests failed'; exit 1`, cause: state.CauseAgent},
		{script: `echo 'The billing test timed out'; exit 1`, cause: state.CauseAgent},
		{script: `echo 'Error: 429 Too Many Requests' >&2; exit 1`, cause: state.CauseRateLimit},
		{script: `printf 'rate limit, retrying\ninvalid API key\n' >&2; exit 1`, cause: state.CauseAuth},
		{script: `echo 'mkdir: /srv/x: Permission denied' >&2; exit 1`, cause: state.CausePermission},
		{script: `./no-such-program`, cause: state.CauseMissing},
		{script: `: >plain; ./plain`, cause: state.CauseMissing},
		{script: `echo working; ./no-such-program`, cause: state.CauseAgent},
	} {
		out := newRig(t, agent.Options{Command: c.script}).run(agent.Turn{Prompt: prompt})
		if out.Cause != c.cause || (out.Claim == state.ClaimDone) != c.done || out.Question != c.question ||
			out.Usage.Cost != nil {
			t.Errorf("%s: %+v", c.script, out)
		}
	}
}

func TestCommandGetsPromptModelAndArguments(t *testing.T) {
	b := newRig(t, agent.Options{
		Command: `cmp - "$AUTOSURE_PROMPT_FILE" && printf '%s|' "$AUTOSURE_MODEL" $(wc -c <"$AUTOSURE_PROMPT_FILE")`,
		Model:   "m1", Args: []string{"it's $HOME"},
	})
	if out := b.run(agent.Turn{Prompt: strings.Repeat("x", 300_000)}); out.Summary != "m1|300000|it's $HOME|" {
		t.Errorf("outcome %+v", out)
	}
}

func TestTurnsThatAreCutOff(t *testing.T) {
	b := newRig(t, agent.Options{Command: `echo 'rate limit' >&2; echo begun; sleep 600`})
	if out := b.run(agent.Turn{Timeout: 50 * time.Millisecond}); out.Cause != state.CauseTimeout {
		t.Errorf("timeout: %+v", out)
	}
	ctx, cancel := context.WithCancel(t.Context())
	out := b.agent.Turn(ctx, b.fill(agent.Turn{OnEvent: func(agent.Event) { cancel() }}))
	if out.Cause != state.CauseCanceled || out.Summary != "begun" || !out.SawOutput {
		t.Errorf("stop: %+v", out)
	}
	out = newRig(t, agent.Options{Command: `sleep 600`}).run(agent.Turn{Stall: 100 * time.Millisecond})
	if out.Cause != state.CauseStalled || out.SawOutput {
		t.Errorf("stall: %+v", out)
	}
}

func TestHugeOutputTakesLittleMemory(t *testing.T) {
	const flood = "head -c 500000000 /dev/zero; echo\n"
	for _, options := range []agent.Options{{Command: flood + "echo Done."}, {Name: "claude"}} {
		dir := t.TempDir()
		testrepo.Write(t, dir,
			testrepo.Files{"claude": "#!/bin/sh\n" + flood + `echo '{"type":"result","result":"Done."}'`})
		t.Setenv("PATH", dir+":/usr/bin:/bin")
		b := newRig(t, options)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		out := b.run(agent.Turn{})
		runtime.ReadMemStats(&after)
		if grown := after.Sys - before.Sys; out.Summary != "Done." || grown > 64<<20 {
			t.Errorf("%+v: summary %.40q, and memory grew by %d bytes", options, out.Summary, grown)
		}
	}
}

func TestNewFindsMissingPrograms(t *testing.T) {
	dir := t.TempDir()
	scripted.Enter(t, []string{"PATH=" + dir, "HOME=" + dir})
	for want, options := range map[string]agent.Options{
		"--agent-cmd":           {},
		"@openai/codex":         {Name: "Codex"},
		"or acp:COMMAND":        {Name: "clod"},
		"is empty":              {Name: "acp: "},
		`"no-such-acp"`:         {Name: "acp:no-such-acp --stdio"},
		`"no-such"`:             {Command: "KEY=1 no-such --flag | cat"},
		`"/no/such/program.sh"`: {Command: "/no/such/program.sh"},
	} {
		if _, err := agent.New(options); !fault.IsUsage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: error %v, want one with %s", options, err, want)
		}
	}
	for _, script := range []string{
		"cd sub && ./agent", "./agent", "$AGENT", "no-such || true", "PATH=/x no-such", "f() { :; }; f", "~/agent",
	} {
		if _, err := agent.New(agent.Options{Command: script}); err != nil {
			t.Errorf("%s: %v", script, err)
		}
	}
	testrepo.Write(t, dir, testrepo.Files{"gemini": "#!/bin/sh", "codex": "#!/bin/sh"})
	if first, err := agent.New(agent.Options{}); err != nil || first.Info().Name != "codex" {
		t.Errorf("want the first one installed, got error %v", err)
	}
}

func TestCredentialNamesItsKind(t *testing.T) {
	b, _ := replay(t, agent.Options{Name: "claude"})
	testrepo.Write(t, os.Getenv("HOME"), testrepo.Files{".claude/.credentials.json": "{}"})
	if got := b.agent.Info().Credential; got != "subscription login" {
		t.Errorf("with a login: %q", got)
	}
	t.Setenv("ANTHROPIC_API_KEY", "dummy")
	if got := b.agent.Info().Credential; got != "API key (ANTHROPIC_API_KEY), in place of your subscription" {
		t.Errorf("with an inherited key too: %q", got)
	}
}
