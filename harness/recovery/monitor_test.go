package recovery_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/templates"
)

type events = []agent.Event

func started(command string) agent.Event { return agent.Event{Kind: agent.ToolStart, Command: command} }

func passed(command, output string) agent.Event {
	return agent.Event{Kind: agent.ToolEnd, Command: command, Text: output}
}

func failed(command, output string) agent.Event {
	return agent.Event{Kind: agent.ToolEnd, Command: command, Text: output, Failed: true}
}

func TestTurnsAreCutOffOrConcluded(t *testing.T) {
	denied := failed("touch /etc/x", "touch: cannot touch '/etc/x': Permission denied")
	red, edit := failed("make test", "1 failed in 0.3s"), agent.Event{Kind: agent.ToolEnd, Path: "a", Edits: true}
	const permission, stuck = state.CausePermission, state.CauseStuck
	for name, c := range map[string]struct {
		events       events
		quiet        time.Duration
		changed, cut bool
		want         state.Cause
	}{
		"ends on a denial": {events: events{denied}, want: permission},
		"ends after looking around": {events: events{denied, passed("ls -ld /etc; id 2>/dev/null", "")},
			want: permission},
		"refused by the CLI": {events: events{{Kind: agent.Denied, Tool: "Bash", Command: "rm x"}},
			want: permission},
		"harmless, with work":       {events: events{edit, denied}, changed: true},
		"harmless, then other work": {events: events{denied, passed("make test", "")}},
		"only mentioned": {events: events{
			passed("cat log", "Permission denied"), failed("make", "x: Permission denied\n2 errors"),
		}},
		"denied twice": {events: events{denied, edit, denied}, changed: true, cut: true, want: permission},
		"sudo": {events: events{denied,
			started(`bash -lc 'echo x | env A=1 /usr/bin/sudo tee /etc/x'`)}, cut: true, want: permission},
		"sudo, reported late": {events: events{denied, passed("su -c id", "")}, cut: true, want: permission},
		"chmod outside": {events: events{denied, started("cd .. && chmod -R 777 other")}, cut: true,
			want: permission},
		"chown outside":       {events: events{denied, started("chown me ~/x")}, cut: true, want: permission},
		"chmod inside":        {events: events{denied, passed(`chmod +x run.sh /ws/w/b "$X"; echo sudo`, "")}},
		"sudo with no denial": {events: events{passed("sudo -l", "")}},
		"idle after a denial": {events: events{denied, started("ssh host")}, quiet: 30 * time.Second, cut: true,
			want: permission},
		"briefly idle":            {events: events{denied, started("make")}, quiet: 20 * time.Second, changed: true},
		"thinking after a denial": {events: events{denied}, quiet: time.Minute, changed: true},
		"idle later": {events: events{denied, passed("make", ""), started("sleep 99")},
			quiet: time.Minute},
		"repeats a failure": {events: events{red, red, passed("cat a", ""), red, red}, cut: true, want: stuck},
		"alternates two failures": {events: slices.Repeat(events{red, failed("make lint", "bad")}, 5), cut: true,
			want: stuck},
		"edits between failures": {events: slices.Repeat(events{red, edit}, 9), changed: true},
		"edits by shell":         {events: slices.Repeat(events{red, passed("echo x >> a", "")}, 9), changed: true},
		"waits in an editor": {events: events{started("git rebase -i HEAD~2")}, quiet: time.Minute, cut: true,
			want: stuck},
	} {
		m := recovery.NewMonitor("/ws/w")
		for _, e := range c.events {
			m.Observe(e)
		}
		cut := m.Quiet(c.quiet, "")
		got := m.Conclude(agent.Outcome{}, c.changed, false)
		if cut != c.cut || got.Cause != c.want || (got.Denial.Kind != "") != (c.want == permission) {
			t.Errorf("%s: cut %v, %+v", name, cut, got)
		}
	}
}

func TestAnOutageAfterAHarmlessDenialIsResumedButTheDenialIsNotRetried(t *testing.T) {
	m, denied := recovery.NewMonitor("/w"), failed("cat /x", "cat: /x: Permission denied")
	m.Observe(denied)
	got := m.Conclude(agent.Outcome{Cause: state.CauseOverload}, false, false)
	if got.Cause != state.CauseOverload || len(got.Noted) != 1 {
		t.Errorf("got %+v", got)
	}
	if m.Observe(passed("ls", "")) || !m.Observe(denied) {
		t.Error("the resume was cut off at the wrong time")
	}
}

func TestAStallInTheCommandAfterADenialIsNotResumed(t *testing.T) {
	m := recovery.NewMonitor("/w")
	m.Observe(failed("cat /x", "cat: /x: Permission denied"))
	m.Observe(started("ssh host"))
	if got := m.Conclude(agent.Outcome{Cause: state.CauseStalled}, true, false); got.Cause != state.CausePermission {
		t.Errorf("got %+v", got)
	}
}

func TestAProgramThatPromptsIsCutOff(t *testing.T) {
	for printed, want := range map[string]state.Cause{
		"Overwrite? [y/N] ": state.CauseStuck, "[sudo] password for me: ": state.CausePermission,
		"[y/N] y\nworking\n": "",
	} {
		m := recovery.NewMonitor("/w")
		m.Quiet(time.Minute, printed)
		if got := m.Conclude(agent.Outcome{}, false, false); got.Cause != want {
			t.Errorf("%q: got %+v", printed, got)
		}
	}
}

func TestDenialsAreToldInThreeLines(t *testing.T) {
	for _, c := range []struct {
		command, output string
		kind            state.DenialKind
		name            string
	}{
		{"cp a /etc/app/conf", "cp: cannot create regular file '/etc/app/conf': Permission denied\n",
			state.DeniedAccess, "conf"},
		{"bash -lc './run.sh'", "Exit code 126\nbash: line 1: ./run.sh: Permission denied", state.DeniedExecute,
			"run.sh"},
		{"make", "mkdir: 无法创建目录 \"/opt/数据\": 权限不够\nmake: *** [Makefile:2: all] Error 1", state.DeniedAccess, "数据"},
		{"python3 x.py", "Traceback:\n  File \"/w/x.py\"\nOSError: [Errno 30] Read-only file system: '/srv/out'",
			state.DeniedReadOnly, "out"},
		{
			"node x", "Error: EACCES: permission denied, open '/var/log/a.log'\n    at open (node:fs:1)\n  code: " +
				"'EACCES',\n}\n\nNode.js v22", state.DeniedAccess, "a.log",
		},
		{"kill 1", "kill: (1) - Operation not permitted", state.DeniedAccess, "kill"},
		{`type C:\Windows\x`, "Access is denied.", state.DeniedAccess, "type …"},
		{"sudo ls", "sudo: a terminal is required to read the password", state.DeniedSudo, "sudo"},
		{"ssh host", "me@host: Permission denied (publickey).", state.DeniedLogin, "ssh"},
		{
			"git push", "git@host: Permission denied (publickey).\nfatal: Could not read from remote " +
				"repository.\n\nPlease make sure you have the correct access rights\nand the repository exists.",
			state.DeniedLogin, "git push",
		},
		{"pytest", "AssertionError: expected 'Permission denied'", "", ""},
		{"go test", "    a_test.go:9: open /x: permission denied\nFAIL", "", ""},
		{"cat notes; false", "If you see Permission denied, ask the administrator for access to the share", "", ""},
	} {
		m := recovery.NewMonitor("/w")
		m.Observe(failed(c.command, c.output))
		denial := m.Conclude(agent.Outcome{}, false, false).Denial
		if denial.Kind != c.kind {
			t.Errorf("%s: got %+v", c.command, denial)
		}
		for _, language := range []string{"en", "zh"} {
			notice := recovery.Notice(denial).In(templates.Language(language))
			if strings.Count(notice, "\n") != 2 || !strings.Contains(notice, c.name) ||
				strings.ContainsAny(notice, `/\{`) || strings.Contains(notice, "EACCES") {
				t.Errorf("%s: %s", c.command, notice)
			}
		}
	}
}

func TestANoticeQuotesOnlyWhatWasRun(t *testing.T) {
	for want, denial := range map[string]state.Denial{
		`use "app.conf".`:          {Operation: "cp app.conf /etc/app/app.conf", Path: "/etc/app/app.conf"},
		`use ".npmrc".`:            {Operation: "Write .npmrc", Path: ".npmrc", Kind: state.DeniedPolicy},
		`run "make install".`:      {Operation: "bash -lc 'make install'", Path: "/usr/bin/app"},
		`run "git push origin …".`: {Operation: "git push origin fix/parser", Kind: state.DeniedPolicy},
		`take its next step.`:      {Operation: "cd src/app && rm -r build", Kind: state.DeniedPolicy},
	} {
		if notice := recovery.Notice(denial).String(); !strings.Contains(notice, "not allowed to "+want+"\n") {
			t.Errorf("want %s, got %s", want, notice)
		}
	}
	crash := agent.Outcome{Cause: state.CausePermission, Error: "Traceback: last call\n  PermissionError: " +
		"[Errno 13] Permission denied: '/srv/out'"}
	denial := recovery.NewMonitor("/w").Conclude(crash, false, false).Denial
	if notice := recovery.Notice(denial).String(); !strings.Contains(notice, `not allowed to use "out".`) {
		t.Errorf("a program with no events: %s", notice)
	}
}

func TestSaidItWouldActAndDidNothing(t *testing.T) {
	for summary, want := range map[string]bool{
		"I'll fix the parser now.": true, "好的，我这就去修改。": true,
		"Nothing needs changing. Let me know if I missed something.": false, "It is correct.": false,
	} {
		got := recovery.NewMonitor("/w").Conclude(agent.Outcome{Summary: summary}, false, true)
		if (got.Cause == state.CauseNonAction) != want {
			t.Errorf("%q: got %+v", summary, got)
		}
	}
}

func TestPreflightRefusesOnlyARealSudo(t *testing.T) {
	for command, refused := range map[string]bool{
		"sudo make install": true, "make && timeout 5 sudo x": true, `sh -c "a; doas b"`: true, "echo $(sudo id)": true,
		"sudo 'unclosed": true,
		"grep -r sudo .": false, "echo 'sudo x' # sudo": false, "./sudoku": false, "command -v sudo": false, "": false,
	} {
		if err := recovery.Preflight("--verify", command); fault.IsUsage(err) != refused {
			t.Errorf("%q: %v", command, err)
		}
	}
}

func FuzzObserve(f *testing.F) {
	f.Add(`cd /x && env A=1 bash -c 'chmod +x "${y:-z}" <(a)' >b`, "a: '/x': Permission denied")
	f.Fuzz(func(t *testing.T, command, output string) {
		m := recovery.NewMonitor("/w")
		m.Observe(failed(command, output))
		m.Observe(started(command))
		m.Quiet(time.Hour, output)
		denial := m.Conclude(agent.Outcome{Cause: state.CausePermission, Error: output}, false, true).Denial
		if notice := recovery.Notice(denial).String(); strings.Count(notice, "\n") != 2 {
			t.Errorf("notice %q", notice)
		}
	})
}

func TestFingerprintIgnoresIDsAndTimes(t *testing.T) {
	of := func(message string) string { return recovery.Fingerprint(state.CauseOverload, message) }
	if of("HTTP 529 at 2030-01-01T10:00:01Z req_abcDEF, retry in 3s") !=
		of("HTTP 529 at 2030-02-03T11:12:13Z req_ghiJKL, retry in 40s") {
		t.Error("the same failure has two fingerprints")
	}
	if of("HTTP 529") == of("HTTP 500") || of("x") == recovery.Fingerprint(state.CauseTool, "x") {
		t.Error("two failures share a fingerprint")
	}
}
