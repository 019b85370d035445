package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
)

// openclaw drives `openclaw agent exec`, which keeps no conversation, or a session of the user's
// running gateway. Both print one JSON document at the very end, so the events come from the transcript.
type openclaw struct {
	program string
	Options
}

func newOpenClaw(program string, options Options) adapter { return openclaw{program, options} }

func (o openclaw) Info() Info {
	locks := fmt.Sprint("/tmp/openclaw-state-locks-", os.Getuid()) // whatever TMPDIR says
	return Info{Name: "openclaw", Credential: providerCredential(), StateDirs: []string{homePath("OPENCLAW_STATE_DIR", ".openclaw"), locks},
		ReportsTokens: true, ReportsCost: true, Converses: o.InPlace}
}

func (o openclaw) play(ctx context.Context, a *attempt) {
	scratch, err := os.MkdirTemp(a.tempDir(), "autosure-openclaw-")
	if err != nil {
		a.fail(state.CauseAgent, "make a folder for OpenClaw: "+err.Error())
		return
	}
	defer os.RemoveAll(scratch)
	watch := &openclawWatch{attempt: a}
	target := []string{"exec", "--cwd", a.Dir, "--state-dir", scratch}
	if id := a.Conversation.ID; id == "" {
		watch.stateDir = scratch
	} else {
		target = []string{"--session-id", id}
		if strings.Contains(id, ":") {
			target[0] = "--session-key"
		}
		// The gateway's agent starts in its own workspace, wherever the command was run.
		a.Prompt = "[Work in the folder " + a.Dir + "] " + a.Prompt
		watch.joinGateway(ctx)
	}
	prompt := filepath.Join(scratch, "prompt.md")
	if err := os.WriteFile(prompt, []byte(a.Prompt), 0o600); err != nil {
		a.fail(state.CauseAgent, "write the prompt: "+err.Error())
		return
	}
	// Its own limit of ten minutes is switched off in favour of the turn's.
	argv := slices.Concat([]string{o.program, "agent"}, target, []string{"--message-file", prompt, "--json", "--timeout", "0"},
		option("--model", o.Model), o.Args)
	stdout, stop := process.NewTail(maxLine), watch.start(ctx)
	end := a.run(ctx, launch{argv: argv, stdin: strings.NewReader(""), stdout: stdout, stderr: process.Lines(maxTail, watch.logged)})
	stop()
	if reply, ok := parseOpenClawReply([]byte(stdout.String())); ok {
		reply.report(a, end)
	} else {
		a.died(exit{end.code, lastLines(end.stderr, 1)}) // the lines before it are routine noise
	}
}

// openclawReply holds the three shapes of the final document: exec's, the gateway's, and a thrown error.
type openclawReply struct {
	Status, Final string
	Error         openclawError
	openclawSpend
	Result struct {
		Payloads []struct {
			Text    string
			IsError bool
		}
		Meta struct {
			AgentMeta openclawSpend
			Error     openclawError
		}
	}
}

type openclawError struct{ Kind, Message string }

type openclawSpend struct {
	SessionID string
	Usage     struct{ Input, Output, CacheRead, CacheWrite int64 }
	CostUSD   *float64
}

func (s openclawSpend) usage() state.Usage {
	return state.Usage{Tokens: s.Usage.Input + s.Usage.Output + s.Usage.CacheRead + s.Usage.CacheWrite, Cost: priced(s.CostUSD)}
}

// parseOpenClawReply finds the document, which a plugin's stray line may precede.
func parseOpenClawReply(stdout []byte) (reply openclawReply, ok bool) {
	start := bytes.LastIndex(stdout, []byte("\n{")) + 1
	err := json.NewDecoder(bytes.NewReader(stdout[start:])).Decode(&reply)
	return reply, readable(err) && (reply.Status != "" || reply.Error.Message != "")
}

func (r openclawReply) report(a *attempt, end exit) {
	meta := r.Result.Meta
	if usage := r.usage().Plus(meta.AgentMeta.usage()); usage.Tokens > 0 && usage.Tokens >= a.out.Usage.Tokens {
		a.spent(usage)
	}
	a.started(meta.AgentMeta.SessionID)
	final, problem := r.Final, cmp.Or(r.Error, meta.Error)
	for _, payload := range r.Result.Payloads {
		if payload.IsError {
			problem.Message = cmp.Or(problem.Message, payload.Text)
		} else {
			final = payload.Text
		}
	}
	if strings.TrimSpace(final) != strings.TrimSpace(a.message) {
		a.said(final)
	}
	switch {
	case r.Status == "ok":
	case r.Status == "timeout":
		a.fail(state.CauseTimeout, cmp.Or(problem.Message, "OpenClaw timed out"))
	case strings.Contains(problem.Message, "auth/billing failure"):
		a.fail(state.CauseAuth, problem.Message)
	case problem.Message != "":
		a.fail(classifyCode(problem.Kind, 0, problem.Message), problem.Message)
	default:
		a.died(exit{end.code, lastLines(end.stderr, 1)})
	}
}
