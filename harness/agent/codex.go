package agent

import (
	"context"
	"encoding/json"
	"os"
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

func codexHome() string { return homePath("CODEX_HOME", ".codex") }

func (codex) Info() Info {
	return Info{Name: "codex", Credential: codexCredential(), StateDirs: []string{codexHome()}, ReportsTokens: true, Converses: true}
}

func codexCredential() string {
	if variable := firstSet("CODEX_API_KEY"); variable != "" {
		return "API key (" + variable + ")"
	}
	var login struct {
		Mode string `json:"auth_mode"`
	}
	if data, err := os.ReadFile(filepath.Join(codexHome(), "auth.json")); err == nil && json.Unmarshal(data, &login) == nil {
		switch strings.ToLower(login.Mode) {
		case "chatgpt":
			return "subscription login"
		case "apikey":
			return "API key (stored by codex login)"
		}
	}
	return "its own login or settings"
}

func (c codex) argv(turn Turn) []string {
	sandbox := slices.Concat([]string{"--sandbox", "workspace-write"}, c.extraDirs("--add-dir"))
	if c.Fenced { // inside the fence its own sandbox fails every command, and Codex still exits 0
		sandbox = []string{"--sandbox", "danger-full-access"}
	}
	return slices.Concat([]string{c.program, "exec", "--json"}, sandbox, option("--model", c.Model), c.Args,
		option("resume", turn.Conversation.ID), []string{"-"})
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
	end := a.run(ctx, launch{argv: c.argv(a.Turn), stderr: process.Lines(maxTail, stream.logged), stdout: events(func(e codexEvent) {
		stream.read(e)
		if strings.HasPrefix(e.Type, "item.") {
			stream.audit(lasting)
		}
	})})
	stream.searches = 0
	stream.audit(lasting)
	stream.settle()
	a.unknownConversation = a.Conversation.ID != "" && !stream.began && strings.Contains(end.stderr, "no rollout found")
	switch {
	case a.out.Cause == state.CauseStalled && stream.waiting != "":
		a.out.Cause, a.out.Error = Classify(stream.waiting), stream.waiting // it said why it fell silent
	case !stream.finished:
		a.died(end)
	}
}
