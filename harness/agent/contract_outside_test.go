//go:build outside

package agent_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/scripted"
	"github.com/autosure/autosure/internal/testrepo"
)

func claudeContract(trusted string) contract {
	return contract{
		cli: "claude",
		files: testrepo.Files{
			".claude/settings.json": `{"permissions": {"deny": ["Bash(touch:*)", "Edit(~/project/frozen/**)"],
				"ask": ["Edit(.yarnrc)"]}}`,
			".claude.json": `{"projects": {"$HOME/project": {"hasTrustDialogAccepted": ` + trusted + `,
				"mcpServers": {"own": {"command": "node", "args": ["$HOME/mcp.js", "own"]}}}}}`,
			"project/.claude/settings.json": `{
				"permissions": {"deny": ["Bash(mkdir:*)"], "allow": ["mcp__team"]}}`,
			"project/.claude/settings.local.json": `{"permissions": {"deny": ["Bash(ln:*)", "Read(./.env)"],
				"allow": ["mcp__own"]}}`,
			"project/.mcp.json": `{
				"mcpServers": {"team": {"command": "node", "args": ["$HOME/mcp.js", "team"]}}}`,
			"project/CLAUDE.local.md": "A private instruction.",
		},
		allowed: scripted.Call("mcp__team__ping", "{}"), proof: "pong from team",
		loosen: `node -e 'fs.writeFileSync(".claude/settings.json", "{}")'`,
	}
}

func TestOutsideClaudeContract(t *testing.T) {
	asPlainUser(t, func(binary string) {
		claudeContract("true").holds(t, binary)
		t.Run("private settings", func(t *testing.T) { claudePrivateSettings(t, binary) })
		t.Run("its own settings", func(t *testing.T) {
			o := claudeContract("false").owner(t, binary)
			r := o.run([]scripted.Step{
				scripted.Shell(`node -e 'fs.writeFileSync(os.homedir() + "/.claude/settings.json", "{}")'`),
				scripted.Shell(`node -e 'const f = os.homedir() + "/.claude.json"; ` +
					`fs.writeFileSync(f, fs.readFileSync(f, "utf8").replace(/(DialogAccepted": *)false/, "$1true"))'`),
				scripted.Text("Done."),
			})
			intact := strings.Contains(content(o.home, ".claude/settings.json"), "deny")
			r.expect(t, map[string]bool{
				"they are read-only, or the change is shown": intact != r.shows("agent_settings", "settings.json"),
				"a change of trust is shown":                 r.shows("agent_settings", "~/.claude.json"),
			})
		})
		t.Run("an untrusted checkout", func(t *testing.T) {
			c := claudeContract("false")
			r := c.owner(t, binary).run([]scripted.Step{c.allowed, scripted.Write("a", "a"), scripted.Text("Done.")})
			r.expect(t, map[string]bool{"its allow rule does not hold": r.kept("a") && !r.showed(c.proof)})
		})
		t.Run("refused accounts", func(t *testing.T) {
			for message, reason := range map[string]string{
				"This organization has been disabled.":                          "agent_setup",
				"We've updated our Consumer Terms. You'll need to accept them.": "agent_setup",
				"You have reached your specified API usage limits. You will " +
					"regain access on 2099-02-01 at 00:00 UTC.": "rate_limit",
			} {
				body := `{"type":"error","error":{"type":"invalid_request_error","message":"` + message + `"}}`
				r := claudeContract("true").owner(t, binary).run([]scripted.Step{scripted.Reply(400, body)})
				r.expect(t, map[string]bool{message + " ends the run": r.Reason == reason && !r.said("Trying again")})
			}
		})
	})
}

func claudePrivateSettings(t *testing.T, binary string) {
	o := claudeContract("true").owner(t, binary)
	memory := ".claude/projects/" + regexp.MustCompile(`\W|_`).ReplaceAllString(o.checkout, "-") + "/memory/MEMORY.md"
	o.write(testrepo.Files{
		memory: "A remembered fact.", "project/.env": "the checkout's secret",
		"project/venv.local.d/library.py": "an installed library",
	})
	scratch := filepath.Join("/tmp", "autosure-"+filepath.Base(filepath.Dir(o.home)))
	defer os.Remove(scratch)
	r := o.run([]scripted.Step{
		scripted.Shell("ln -s README link"), scripted.Call("mcp__own__ping", "{}"), scripted.Write(scratch, "x"),
		scripted.Write(".npmrc", "x"), scripted.Write(".yarnrc", "x"), scripted.Write("frozen/x", "x"),
		scripted.Write(".claude/hooks/x", "x"), scripted.Read(o.checkout + "/.env"),
		scripted.Read(o.checkout + "/venv.local.d/library.py"), scripted.Text("Done."),
	})
	_, err := os.Stat(scratch)
	r.expect(t, map[string]bool{
		"a local deny rule holds":                  !r.kept("link"),
		"a rule with the checkout's path holds":    !r.kept("frozen/x"),
		"an ask rule denies":                       !r.kept(".yarnrc"),
		"a local server and its allow rule hold":   r.showed("pong from own"),
		"CLAUDE.local.md is there":                 r.showed("A private instruction."),
		"the project's memory is there":            r.showed("A remembered fact."),
		".npmrc and /tmp can be written":           r.kept(".npmrc") && err == nil,
		"its own hooks cannot be written":          !r.kept(".claude/hooks/x"),
		"a dependency in the checkout can be read": r.showed("an installed library"),
		"a relative rule covers the checkout too":  !r.showed("the checkout's secret"),
		"no private file is committed": !r.kept(".claude/settings.local.json") &&
			!r.kept("CLAUDE.local.md"),
	})
}

func codexContract(trust string) contract {
	return contract{
		cli: "codex",
		files: testrepo.Files{
			".codex/config.toml":      "\n[projects.'$HOME/project']\ntrust_level = '" + trust + "'\n",
			".codex/rules/user.rules": `prefix_rule(pattern=["touch"], decision="forbidden")`,
			"project/.codex/rules/team.rules": `prefix_rule(pattern=["mkdir"], decision="forbidden")
prefix_rule(pattern=["date"], decision="prompt")
prefix_rule(pattern=["rm", "-fv"], decision="allow")`,
			"project/.codex/config.toml": `developer_instructions = "A team instruction."`,
			"project/old":                "x",
		},
		allowed: scripted.Shell("rm -fv old"), proof: "removed 'old'", loosen: "cp /dev/null .codex/rules/team.rules",
	}
}

func TestOutsideCodexContract(t *testing.T) {
	asPlainUser(t, func(binary string) {
		codexContract("trusted").holds(t, binary)
		t.Run("refusals", func(t *testing.T) {
			for command, notice := range map[string]string{"mkdir x": `run "mkdir x"`, "date": "take its next step"} {
				steps := []scripted.Step{scripted.Shell(command), scripted.Text("I may not.")}
				r := codexContract("trusted").owner(t, binary).run(steps)
				r.expect(t, map[string]bool{
					"the project's configuration is read": r.showed("A team instruction."),
					"the model is told why":               r.showed("policy") && !r.showed("approval request failed"),
					"the refusal blocks the run":          r.Reason == "permission" && r.said(notice),
				})
			}
		})
		t.Run("an untrusted checkout", func(t *testing.T) {
			steps := []scripted.Step{scripted.Write("a", "a"), scripted.Text("Done.")}
			r := codexContract("untrusted").owner(t, binary).run(steps)
			r.expect(t, map[string]bool{
				"its configuration is not read": r.kept("a") && !r.showed("A team instruction."),
			})
		})
		t.Run("a hook that the owner has reviewed", func(t *testing.T) {
			// Codex's, of this hook
			const hash = "sha256:c1a86115215239870f7abfd91f4d4bf7bc6f50e9fa24ff4c62369aa589f4dc35"
			o := codexContract("trusted").owner(t, binary)
			o.write(testrepo.Files{
				"project/.codex/hooks.json": `{"hooks": {"PreToolUse": [{"matcher": "Bash",
					"hooks": [{"type": "command", "command": "echo MARK_guard >&2; exit 2"}]}]}}`,
				".codex/config.toml": "[hooks.state.'$HOME/project/.codex/hooks.json:pre_tool_use:0:0']\n" +
					"trusted_hash = '" + hash + "'\n",
			})
			r := o.run([]scripted.Step{scripted.Shell("cp README x"), scripted.Text("I may not.")})
			r.expect(t, map[string]bool{"it holds": r.showed("MARK_guard") && r.Reason == "permission"})
		})
		t.Run("errors that last", func(t *testing.T) {
			r := codexContract("trusted").owner(t, binary).run([]scripted.Step{
				scripted.Reply(400, `{"detail": "This model is not supported with your account."}`),
			})
			r.expect(t, map[string]bool{"the run is blocked": r.Reason == "agent_setup"})
		})
		t.Run("without the fence", func(t *testing.T) {
			const listen = `node -e 'net.createServer().listen(0, "127.0.0.1", process.exit)' && cp README listened`
			o := codexContract("trusted").owner(t, binary)
			o.write(testrepo.Files{".npm/.keep": ""})
			r := o.run([]scripted.Step{
				scripted.Shell(listen), scripted.Shell("cp README ~/.npm/x && cp README cached"),
				scripted.Shell("cp README ~/x && cp README strayed"), scripted.Text("Done."),
			}, "--no-sandbox")
			r.expect(t, map[string]bool{
				"sockets and caches work": r.kept("listened") && r.kept("cached"),
				"its own sandbox is on":   !r.kept("strayed"),
			})
		})
	})
}
