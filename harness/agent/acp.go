package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	acp "github.com/coder/acp-go-sdk"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

const acpPrefix = "acp:"

// acpAgent drives any program that speaks the Agent Client Protocol on stdin and stdout.
type acpAgent struct {
	script string
	Options
}

func newACP(command string, options Options) (Agent, error) {
	script, err := shellScript("--agent acp:COMMAND", command, options.Args)
	if err != nil {
		return nil, err
	}
	options.Name = acpPrefix + strings.TrimSpace(command)
	known, _ := productIn(options.Name)
	return runner{adapter: acpAgent{script, options}, product: known, options: options}, nil
}

// productIn finds the known agent that a command names.
func productIn(command string) (product, bool) {
	for _, p := range products() {
		if strings.Contains(command, p.name) {
			return p, true
		}
	}
	return product{}, false
}

// Info cannot promise usage, which the protocol leaves optional. An agent that the command names,
// directly or through an adapter such as claude-agent-acp, gets its usual folders. Any other gets
// the existing ones that are named after its program.
func (c acpAgent) Info() Info {
	info := Info{Name: c.Name, Converses: true}
	if p, ok := productIn(c.Name); ok {
		known := p.adapt("", Options{}).Info()
		info.Credential, info.StateDirs = known.Credential, known.StateDirs
		return info
	}
	launchers := []string{
		".", "autosure", "bash", "bun", "deno", "docker", "env", "git", "node", "python", "python3", "sh", "ssh", "uv",
	}
	if program := filepath.Base(shell.FirstProgram(c.script)); !slices.Contains(launchers, program) {
		info.StateDirs = slices.DeleteFunc(append(xdgDirs(program), homePath("", "."+program)),
			func(dir string) bool { return !exists(dir) })
	}
	return info
}

func (c acpAgent) play(ctx context.Context, a *attempt) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		a.failFor(state.CauseAgent, fact.OfError(err))
		return
	}
	replies, forward := io.Pipe()
	session := &acpSession{attempt: a, options: c.Options}
	session.connection = acp.NewConnection(session.answer, requests, replies)
	session.connection.SetLogger(slog.New(slog.DiscardHandler))

	// The program is a server, so it is stopped once the turn is over and it has had time to save.
	running, stop := context.WithCancel(ctx)
	defer stop()
	finished := make(chan error, 1)
	go func() {
		err := session.converse(ctx)
		session.locked(func() { a.over = true })
		requests.Close()
		time.AfterFunc(2*time.Second, stop)
		finished <- err
	}()
	stdout := process.Lines(maxLine, func(line []byte) {
		if session.route(line) {
			_, _ = forward.Write(append(slices.Clip(line), '\n')) // fails only once the connection is closed
		}
	})
	end := a.run(running, launch{argv: process.Shell(c.script), stdin: stdin, stdout: stdout})
	stdin.Close()
	forward.Close()
	err = <-finished
	session.locked(func() {
		session.prompting = false
		a.flush()
		var refusal *acp.RequestError
		switch {
		case err == nil:
		case errors.As(err, &refusal) && session.refused:
			session.failed(refusal)
		default:
			a.died(end)
		}
	})
}

// converse takes the agent through one turn.
func (s *acpSession) converse(ctx context.Context) error {
	hello, err := acp.SendRequest[acp.InitializeResponse](s.connection, ctx, acp.AgentMethodInitialize,
		acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
	if err != nil {
		return err
	}
	id, err := s.open(ctx, hello.AgentCapabilities)
	if id == "" {
		return err
	}
	if s.options.Model != "" {
		choice := acp.SetSessionConfigOptionValueId{
			SessionId: id, ConfigId: "model", Value: acp.SessionConfigValueId(s.options.Model),
		}
		_, err := acp.SendRequest[json.RawMessage](s.connection, ctx, acp.AgentMethodSessionSetConfigOption, choice)
		if err != nil {
			s.locked(func() {
				if s.refused {
					s.cutOff(state.CauseAgent, fact.Of("this agent refused --model: "+
						"name the model in its command instead"))
				}
			})
			return err
		}
	}
	s.locked(func() {
		s.started(string(id))
		s.prompting = true
	})
	reply, err := acp.SendRequest[acp.PromptResponse](s.connection, ctx, acp.AgentMethodSessionPrompt,
		acp.PromptRequest{SessionId: id, Prompt: []acp.ContentBlock{acp.TextBlock(s.Prompt)}})
	if err == nil {
		s.locked(func() { s.stopped(reply) })
	}
	return err
}

// open gives the session to prompt, or none if the turn's conversation cannot be continued.
func (s *acpSession) open(ctx context.Context, can acp.AgentCapabilities) (acp.SessionId, error) {
	id := acp.SessionId(s.Conversation.ID)
	if id == "" {
		reply, err := acp.SendRequest[acp.NewSessionResponse](s.connection, ctx, acp.AgentMethodSessionNew,
			acp.NewSessionRequest{Cwd: s.Dir, McpServers: []acp.McpServer{}})
		return reply.SessionId, err
	}
	method := acp.AgentMethodSessionLoad
	if can.SessionCapabilities.Resume != nil {
		method = acp.AgentMethodSessionResume
	}
	_, err := acp.SendRequest[json.RawMessage](s.connection, ctx, method,
		acp.LoadSessionRequest{SessionId: id, Cwd: s.Dir, McpServers: []acp.McpServer{}})
	if err != nil {
		s.locked(func() { s.unknownConversation = s.refused })
		return "", err
	}
	return id, nil
}

func (s *acpSession) stopped(reply acp.PromptResponse) {
	if reply.Usage != nil {
		s.spent(state.Usage{Tokens: reply.Usage.TotalTokens, Cost: s.out.Usage.Cost})
	}
	if reply.StopReason != acp.StopReasonEndTurn {
		s.failFor(state.CauseAgent, fact.Of("the agent ended its turn early: {1}", string(reply.StopReason)))
	}
}

func (s *acpSession) failed(refusal *acp.RequestError) {
	message := strings.TrimSpace(refusal.Message + " " + string(refusal.Data))
	cause := Classify(message)
	switch {
	case refusal.Code >= 400 && refusal.Code < 600: // some agents pass the HTTP status on
		cause = classifyStatus(refusal.Code, message)
	case cause == state.CauseAgent && refusal.Code == acp.NewAuthRequired(nil).Code && !s.out.SawOutput:
		cause = state.CauseAuth
	}
	s.failFor(cause, cmp.Or(fact.Verbatim(message), fact.Of("the agent refused the request")))
}
