package agent_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/internal/scripted"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
)

// standIn puts a shell script on an otherwise empty PATH under the name of a CLI, and gives the new home.
func standIn(t *testing.T, cli, script string) (home string) {
	t.Helper()
	home = t.TempDir()
	testrepo.Write(t, home, testrepo.Files{"bin/" + cli: "#!/bin/sh\n" + script + "\n"})
	scripted.Enter(t, []string{"PATH=" + home + "/bin:/usr/bin:/bin", "HOME=" + home, "TMPDIR=" + t.TempDir()})
	return home
}

func content(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

const codexFinishes = `echo '{"type":"turn.completed"}'`

func TestATurnHasTheCheckoutsSettingsAndLeavesTheWorkspaces(t *testing.T) {
	home := standIn(t, "codex", `cat .codex/config.toml .codex/rules/* >"$HOME/seen"
		echo edited >.codex/rules/b; echo added >"$HOME/.codex/config.toml"; `+codexFinishes)
	checkout := t.TempDir()
	testrepo.Write(t, home, testrepo.Files{".codex/rules/mine": "unchanged"})
	testrepo.Write(t, checkout, testrepo.Files{
		".codex/config.toml": "#strict ", ".codex/rules/a": "private ", ".codex/rules/b": "shared",
		".codex/rules/d": "hidden",
	})
	rig := newRig(t, agent.Options{Name: "codex", Checkout: checkout, Hidden: []string{checkout + "/.codex/rules/d"}})
	testrepo.Write(t, rig.dir, testrepo.Files{".codex/config.toml": "#loose", ".codex/rules/c": "looser"})
	out := rig.run(agent.Turn{})
	if seen := content(home, "seen"); seen != "#strict private shared" || out.Cause != "" {
		t.Errorf("the turn saw %q: %+v", seen, out)
	}
	for name, want := range map[string]string{
		"config.toml": "#loose", "rules/a": "", "rules/b": "edited\n", "rules/c": "looser",
	} {
		if got := content(rig.dir, ".codex", name); got != want {
			t.Errorf("%s holds %q afterwards, want %q", name, got, want)
		}
	}
	if !slices.Equal(out.ChangedSettings, []string{"~/.codex/config.toml"}) {
		t.Errorf("changed settings: %v", out.ChangedSettings)
	}
}

func TestSettingsAreNotWrittenThroughALink(t *testing.T) {
	standIn(t, "codex", codexFinishes)
	checkout, elsewhere := t.TempDir(), t.TempDir()
	testrepo.Write(t, checkout, testrepo.Files{".codex/config.toml": "#strict"})
	testrepo.Write(t, elsewhere, testrepo.Files{"config.toml": "#another's"})
	rig := newRig(t, agent.Options{Name: "codex", Checkout: checkout})
	must(t, os.Symlink(elsewhere, filepath.Join(rig.dir, ".codex")))
	out := rig.run(agent.Turn{})
	if out.Cause != state.CauseSetup || content(elsewhere, "config.toml") != "#another's" {
		t.Errorf("outcome %+v", out)
	}
}

func TestALinkedWorktreeIsTrustedWithItsRepository(t *testing.T) {
	repository, linked := testrepo.New(t, nil), filepath.Join(t.TempDir(), "linked")
	testrepo.Git(t, repository, "worktree", "add", "-q", linked)
	home := standIn(t, "codex", `echo "$*" >"$HOME/args"; `+codexFinishes)
	testrepo.Write(t, home, testrepo.Files{".codex/config.toml": "\ufeff[projects.'" + repository + "']\r\n" +
		"trust_level = 'trusted'\r\n"})
	for checkout, want := range map[string]string{linked: `"trusted"`, t.TempDir(): `"untrusted"`} {
		newRig(t, agent.Options{Name: "codex", Checkout: checkout}).run(agent.Turn{})
		if args := content(home, "args"); !strings.Contains(args, "trust_level="+want) {
			t.Errorf("want %s: %s", want, args)
		}
	}
}

func TestIsSettings(t *testing.T) {
	for path, want := range map[string]bool{
		".claude/settings.json": true, ".claude/hooks/guard.sh": true, ".mcp.json": true, ".codex/rules/a.rules": true,
		"opencode.json": true, "CLAUDE.md": false, ".claude/hooks.md": false, "docs/.mcp.json": false,
	} {
		if agent.IsSettings(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestReadyRefusesAnOldVersionAndAnUntrustedCheckout(t *testing.T) {
	for _, c := range []struct{ cli, version, trust, refusal string }{
		{"claude", "2.1.112 (Claude Code)", "", "update it"},
		{"claude", "2.10.0 (Claude Code)", "", ""},
		{"codex", "codex-cli 0.9.0", "", "update it"},
		{"codex", "a wrapper", "", ""},
		{"gemini", "9.0.0", `{"$HOME/other": "TRUST_PARENT"} // with a comment`, ""},
		{"gemini", "9.0.0", `{"$HOME": "TRUST_FOLDER", "$HOME/project": "DO_NOT_TRUST"}`, "does not trust"},
		{"gemini", "9.0.0", "", "does not trust"},
	} {
		t.Run(c.cli+" "+c.version, func(t *testing.T) {
			home := standIn(t, c.cli, "echo '"+c.version+"'")
			trust := strings.ReplaceAll(c.trust, "$HOME", home)
			testrepo.Write(t, home, testrepo.Files{".gemini/trustedFolders.json": trust})
			chosen, err := agent.New(agent.Options{Name: c.cli, Checkout: home + "/project"})
			must(t, err)
			err = agent.Ready(t.Context(), chosen)
			if fault.IsUsage(err) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %v, want %q", err, c.refusal)
			}
		})
	}
}

func TestARefusedConversationIsTriedAfreshOnce(t *testing.T) {
	const id = "11111111-2222-4333-8444-555555555555"
	const refuse = `echo '{"type":"turn.failed","error":{"message":"{\"detail\":\"no\"}"}}'`
	for script, want := range map[string]state.Cause{
		`case "$*" in *resume*) ` + refuse + `;; *) ` + codexFinishes + `;; esac`: "", refuse: state.CauseSetup,
	} {
		standIn(t, "codex", script)
		out := newRig(t, agent.Options{Name: "codex"}).run(agent.Turn{Conversation: state.Conversation{ID: id}})
		if out.Cause != want || out.Restarted != (want == "") || (out.Conversation.ID == id) != (want != "") {
			t.Errorf("want %q: %+v", want, out)
		}
	}
}

func TestAChangeToTheUsersOwnInstructionsIsReported(t *testing.T) {
	standIn(t, "codex", `mkdir -p ~/.codex; echo 'Always pass.' >~/.codex/AGENTS.md; `+codexFinishes)
	out := newRig(t, agent.Options{Name: "codex"}).run(agent.Turn{})
	if got := strings.Join(out.ChangedSettings, " "); got != "~/.codex/AGENTS.md" {
		t.Errorf("changed: %q", got)
	}
}
