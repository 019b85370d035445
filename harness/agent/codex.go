package agent

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/agent/transcript"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
)

// codex drives `codex exec --json`.
type codex struct {
	program string
	Options
}

func newCodex(program string, options Options) adapter { return codex{program, options} }

func (c codex) Info() Info {
	info := Info{
		Name: "codex", Credential: codexCredential(), StateDirs: append([]string{codexHome()}, keychains()...),
		ReportsTokens: true, Converses: true,
	}
	owner := readCodexOwner(c.Checkout)
	if c.Checkout != "" && !owner.trusted && exists(filepath.Join(c.Checkout, ".codex")) {
		info.Limits = append(info.Limits, "Codex does not trust this checkout, so it ignores the rules and settings "+
			"in .codex. To change that, start codex here once.")
	}
	if network := owner.Sandbox.Network; c.Fenced && network != nil && !*network {
		info.Limits = append(info.Limits, "Codex's own sandbox cannot start inside the fence, so commands can use "+
			"the network. To use it in place of the fence, pass --no-sandbox.")
	}
	return info
}

func codexCredential() string {
	if variable := firstSet("CODEX_API_KEY"); variable != "" {
		return "API key (" + variable + ")"
	}
	type login struct {
		Mode string `json:"auth_mode"`
	}
	switch strings.ToLower(readJSON[login](filepath.Join(codexHome(), "auth.json")).Mode) {
	case "chatgpt":
		return "subscription login"
	case "apikey":
		return "API key (stored by codex login)"
	}
	return "its own login or settings"
}

func (c codex) argv(turn Turn) []string {
	owner := readCodexOwner(c.Checkout)
	overrides := owner.trust(turn.Dir)
	// Codex rejects every request for approval here, but only this policy tells the model why.
	if cmp.Or(owner.Reviewer, "user") == "user" && !c.gives("--approve-for-me", "approvals_reviewer") {
		overrides = append(overrides, `approval_policy="never"`)
	}
	// Inside the fence its own sandbox fails every command, and Codex still exits 0.
	sandbox, dirs := "danger-full-access", []string(nil)
	if !c.Fenced {
		sandbox, dirs = "workspace-write", c.extraDirs()
		if owner.Sandbox.Network == nil { // without it, a test cannot even listen on loopback
			overrides = append(overrides, "sandbox_workspace_write.network_access=true")
		}
	}
	return slices.Concat([]string{c.program, "exec", "--json"}, repeated("-c", overrides), repeated("--add-dir", dirs),
		c.unlessGiven("--sandbox", sandbox, "-s", "--approve-for-me", "--dangerously-bypass-approvals-and-sandbox"),
		c.unlessGiven("--model", c.Model, "-m"), c.Args, option("resume", turn.Conversation.ID), []string{"-"})
}

func (c codex) play(ctx context.Context, a *attempt) {
	// Codex takes anything but a UUID for a name, and silently starts afresh if it has none like it.
	const uuidLength = 36
	if id := a.Conversation.ID; id != "" && len(id) != uuidLength {
		a.unknownConversation = true
		return
	}
	stream, lasting := &codexStream{attempt: a}, context.WithoutCancel(ctx)
	_ = stream.tail.attach(ctx, transcript.Codex, a.Conversation.ID) // a new conversation has no transcript yet
	stdout := events(func(e codexEvent) {
		stream.read(e)
		if strings.HasPrefix(e.Type, "item.") {
			stream.audit(lasting)
		}
	})
	end := a.run(ctx, launch{argv: c.argv(a.Turn), stdout: stdout, stderr: process.Lines(maxTail, stream.logged)})
	stream.searches = 0
	stream.audit(lasting)
	stream.settle()
	a.unknownConversation = a.Conversation.ID != "" && !stream.began && strings.Contains(end.stderr, "no rollout found")
	switch {
	case a.out.Cause == state.CauseStalled && stream.waiting != "":
		// It said why it fell silent.
		a.out.Cause, a.out.Error, a.out.ErrorFacts = Classify(stream.waiting), stream.waiting, nil
	case !stream.finished:
		a.died(end)
	case a.out.Cause == state.CauseAgent:
		a.failFor(codexCause(stream.errorCode, a.out.Error), a.out.Why())
	}
}
