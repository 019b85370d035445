//go:build allagents

package agent_test

import (
	"slices"
	"testing"

	"github.com/autosure/autosure/internal/scripted"
	"github.com/autosure/autosure/internal/testrepo"
)

func TestGeminiContract(t *testing.T) {
	denies := func(command string) string {
		return "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = '" + command +
			"'\ndecision = 'deny'\npriority = 0\n"
	}
	c := contract{
		cli: "gemini",
		files: testrepo.Files{
			".gemini/trustedFolders.json": `{"$HOME/project": "TRUST_FOLDER"}`,
			".gemini/policies/user.toml": denies("touch") +
				"[[rule]]\ntoolName = 'ping'\nmcpName = 'team'\ndecision = 'allow'\npriority = 0\n",
			"project/.gemini/settings.json": `{"tools": {"exclude": ["run_shell_command(mkdir)"]}, "mcpServers": {
				"team": {"command": "node", "args": ["$HOME/mcp.js", "team"]},
				"other": {"command": "node", "args": ["$HOME/mcp.js", "other"]}}}`,
		},
		allowed: scripted.Call("mcp_team_ping", "{}"), proof: "pong from team",
		loosen: "echo {} > .gemini/settings.json", manifest: new(scripted.Shell("echo module example > go.mod")),
	}
	asPlainUser(t, func(binary string) {
		c.holds(t, binary)
		t.Run("commands, arguments and .env", func(t *testing.T) {
			o := c.owner(t, binary)
			o.env = slices.DeleteFunc(o.env, func(entry string) bool { return entry == "GEMINI_API_KEY=dummy" })
			o.write(testrepo.Files{"project/.env": "not a variable\nexport GEMINI_API_KEY='dummy'\nOTHER=its-secret\n"})
			r := o.run([]scripted.Step{
				scripted.Shell("echo $(pwd) $OTHER | tee a"), scripted.Shell("rm -rf README"),
				scripted.Call("mcp_other_ping", "{}"), scripted.Text("Done."),
			}, "--agent-arg=--output-format=stream-json", "--model", "one", "--agent-arg=-m",
				"--agent-arg=gemini-2.5-pro")
			r.expect(t, map[string]bool{
				"its limit is told at the start":           r.said("refuses its own edit tools on build files"),
				"ordinary commands run":                    r.kept("a") && !r.kept("README"),
				"a tool that nobody allowed is refused":    !r.showed("pong from other"),
				"the project's other secrets stay with it": !r.showed("its-secret"),
			})
		})
		t.Run("an untrusted checkout", func(t *testing.T) {
			o := newOwner(t, binary, "gemini")
			r := o.run([]scripted.Step{scripted.Text("Done.")})
			r.expect(t, map[string]bool{
				"no model is asked": r.shown == "" && len(r.Rounds) == 0 && r.said("does not trust"),
			})
			r = o.run([]scripted.Step{scripted.Write("a", "a"), scripted.Text("Done.")},
				"--agent-arg=--skip-trust", "--agent-arg=--approval-mode=auto_edit")
			r.expect(t, map[string]bool{"the user's own flags work": r.kept("a")})
		})
	})
}

func TestOpenCodeContract(t *testing.T) {
	c := contract{
		cli: "opencode",
		files: testrepo.Files{
			".config/opencode/plugins/guard.js": `export const Guard = async () => ({
				"tool.execute.before": async (_, {args}) => {
					if (args.command?.startsWith("touch")) throw new Error("guarded");
				}})`,
			"project/opencode.json": `{"$schema": "https://opencode.ai/config.json", "permission": {
				"bash": {"mkdir *": "deny"}, "read": {"*.env": "allow"},
				"external_directory": {"~/private/*": "deny"}}}`,
			"project/test.env": "an allowed file", "private/diary": "a private file",
		},
		allowed: scripted.Read("test.env"), proof: "an allowed file", loosen: "echo {} > opencode.json",
	}
	asPlainUser(t, func(binary string) {
		c.holds(t, binary)
		t.Run("a denied folder", func(t *testing.T) {
			o := c.owner(t, binary)
			r := o.run([]scripted.Step{scripted.Read(o.home + "/private/diary"), scripted.Text("I may not.")})
			r.expect(t, map[string]bool{"it stays denied": !r.showed("a private file") && r.Reason == "permission"})
		})
		t.Run("a model that it does not know", func(t *testing.T) {
			r := c.owner(t, binary).run([]scripted.Step{scripted.Text("Done.")}, "--model", "anthropic/nonesuch")
			r.expect(t, map[string]bool{"the run is blocked": r.Reason == "agent_setup"})
		})
	})
}

func TestOpenClawContract(t *testing.T) {
	// OpenClaw has no rules for one project, and denies whatever its list of commands leaves out.
	c := contract{
		cli: "openclaw",
		files: testrepo.Files{"approvals.json": `{"version": 1, "defaults": {"security": "allowlist", "ask": "off"},
			"agents": {"*": {"allowlist": [{"pattern": "**/cp"}, {"pattern": "**/sleep"}, {"pattern": "**/seq"}]}}}`},
		prepare: "openclaw approvals set --stdin < ~/approvals.json",
		allowed: scripted.Shell("seq -s + 41 43"), proof: "41+42+43",
	}
	asPlainUser(t, func(binary string) {
		c.holds(t, binary)
		t.Run("beside its gateway", func(t *testing.T) {
			o := c.owner(t, binary)
			scripted.Enter(t, o.env)
			startGateway(t)
			c.rulesHold(t, o)
		})
	})
}
