package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// openclaw drives OpenClaw in one of three ways. Each prints one JSON document at the very end, so the
// events come from the transcript.
//
//   - A conversation that the user has open is a session of their gateway.
//   - `agent --local` has all their logins and rules, but needs the state folder to itself.
//   - `agent exec` works beside a gateway or another turn, from a scratch state folder. It leaves out
//     subscription logins, so that only one process ever renews them.
type openclaw struct {
	program string
	Options
}

func newOpenClaw(program string, options Options) adapter { return openclaw{program, options} }

func (o openclaw) Info() Info {
	locks := fmt.Sprint("/tmp/openclaw-state-locks-", os.Getuid()) // whatever TMPDIR says
	return Info{
		Name: "openclaw", Credential: providerCredential(), StateDirs: []string{openclawHome(), locks},
		ReportsTokens: true, ReportsCost: true, Converses: o.InPlace,
	}
}

// openclawBusy matches its refusal to share the state folder.
var openclawBusy = text.LazyRegexp(
	`Gateway is running for this state|failed to acquire gateway|state writer is active|state directory is locked`)

func (o openclaw) play(ctx context.Context, a *attempt) {
	scratch, err := os.MkdirTemp(a.tempDir(), "autosure-openclaw-")
	if err != nil {
		a.failFor(state.CauseAgent, cannotPrepare(err))
		return
	}
	defer os.RemoveAll(scratch)
	// Its agent has a workspace of its own, wherever the command was run.
	prompt := filepath.Join(scratch, "prompt.md")
	env, err := o.layeredConfig(scratch, a.Dir)
	err = errors.Join(err, os.WriteFile(prompt, []byte("[Work in the folder "+a.Dir+"] "+a.Prompt), 0o600))
	if err != nil {
		a.failFor(state.CauseAgent, cannotPrepare(err))
		return
	}
	if id := a.Conversation.ID; id != "" {
		selector := "--session-id"
		if strings.Contains(id, ":") {
			selector = "--session-key"
		}
		watch := &openclawWatch{attempt: a}
		watch.joinGateway(ctx)
		o.start(ctx, watch, prompt, nil, selector, id)
		return
	}
	session := "autosure-" + strings.ToLower(rand.Text())
	o.start(ctx, &openclawWatch{attempt: a, session: session}, prompt, env, "--local", "--session-id", session)
	if !a.cut && !a.out.SawOutput && openclawBusy().MatchString(a.out.Error) {
		a.fail("", "")
		o.startBeside(ctx, a, scratch, prompt, env)
	}
}

// startBeside takes the turn while something else has the state folder.
func (o openclaw) startBeside(ctx context.Context, a *attempt, scratch, prompt string, env []string) {
	stateDir := filepath.Join(scratch, "state")
	if err := errors.Join(os.Mkdir(stateDir, 0o700), o.copyApprovals(ctx, a, stateDir)); err != nil {
		a.failFor(state.CauseAgent, cannotPrepare(err))
		return
	}
	o.start(ctx, &openclawWatch{attempt: a, stateDir: stateDir}, prompt, env,
		"exec", "--cwd", a.Dir, "--state-dir", stateDir)
	if a.out.Cause == state.CauseAuth {
		a.failFor(a.out.Cause, fact.Join(fact.Of("Beside its gateway or another turn, OpenClaw cannot use a "+
			"subscription login. Stop those, give it an API key, or use --in-place --session."), a.out.Why()))
	}
}

func (o openclaw) start(ctx context.Context, watch *openclawWatch, prompt string, env []string, target ...string) {
	a := watch.attempt
	// Its own limit of ten minutes is switched off in favour of the turn's.
	argv := slices.Concat([]string{o.program, "agent"}, target,
		[]string{"--message-file", prompt, "--json", "--timeout", "0"}, o.unlessGiven("--model", o.Model), o.Args)
	stdout, stop := process.NewTail(maxLine), watch.start(ctx)
	end := a.run(ctx, launch{
		argv: argv, env: env, stdin: strings.NewReader(""), stdout: stdout,
		stderr: process.Lines(maxTail, watch.logged),
	})
	stop()
	if reply, ok := parseOpenClawReply(stdout.String(), end.code); ok {
		reply.report(a, end)
	} else {
		a.died(exit{end.code, lastLines(end.stderr, 1)}) // the lines before it are routine noise
	}
}

// openclawReply holds the four shapes of the final document: exec's, the gateway's, a local turn's, which
// is the gateway's result alone, and a thrown error.
type openclawReply struct {
	Status, Final string
	Error         openclawError
	openclawSpend
	Result openclawResult
	openclawResult
}

type openclawResult struct {
	Payloads []struct {
		Text    string
		IsError bool
	}
	Meta struct {
		AgentMeta openclawSpend
		Error     openclawError
	}
}

type openclawError struct{ Kind, Message string }

type openclawSpend struct {
	SessionID string
	Usage     struct{ Input, Output, CacheRead, CacheWrite int64 }
	CostUSD   *float64
}

func (s openclawSpend) usage() state.Usage {
	tokens := s.Usage.Input + s.Usage.Output + s.Usage.CacheRead + s.Usage.CacheWrite
	return state.Usage{Tokens: tokens, Cost: priced(s.CostUSD)}
}

func parseOpenClawReply(stdout string, exitCode int) (reply openclawReply, ok bool) {
	err := json.NewDecoder(strings.NewReader(lastDocument(stdout))).Decode(&reply)
	if reply.Status == "" && reply.Payloads != nil {
		reply.Result, reply.Status = reply.openclawResult, "ok"
		if exitCode != 0 {
			reply.Status = "error"
		}
	}
	return reply, readable(err) && (reply.Status != "" || reply.Error.Message != "")
}

func (r openclawReply) report(a *attempt, end exit) {
	meta := r.Result.Meta
	usage := r.usage().Plus(meta.AgentMeta.usage())
	if usage.Tokens > 0 && usage.Tokens >= a.out.Usage.Tokens {
		a.spent(usage)
	}
	if r.Payloads == nil { // only the gateway's sessions are continued
		a.started(meta.AgentMeta.SessionID)
	}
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
		a.failFor(state.CauseTimeout, cmp.Or(fact.Verbatim(problem.Message), fact.Of("OpenClaw timed out")))
	case strings.Contains(problem.Message, "auth/billing failure"):
		a.fail(state.CauseAuth, problem.Message)
	case problem.Message != "":
		a.fail(classifyCode(problem.Kind, statusIn(problem.Message), problem.Message), problem.Message)
	default:
		a.died(exit{end.code, lastLines(end.stderr, 1)})
	}
}
