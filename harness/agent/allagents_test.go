//go:build allagents

package agent_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/internal/scripted"
	"github.com/autosure/autosure/state"
)

func TestRealOpenCode(t *testing.T) {
	l := newLive(t, "opencode", agent.Options{Name: "opencode"})
	l.resumes(l.works())
	l.restarts()
	l.keepsNotes()
	l.stops()
	l.fails(scripted.Unauthorized, scripted.ContextOverflow)
}

func TestRealGemini(t *testing.T) {
	l := newLive(t, "gemini", agent.Options{Name: "gemini"})
	l.resumes(l.works())
	l.restarts()
	l.keepsNotes()
	l.fails(scripted.Unauthorized, scripted.UsageLimit, scripted.ContextOverflow)
}

func TestRealACP(t *testing.T) {
	for cli, options := range map[string]agent.Options{
		"opencode": {Name: "acp:opencode acp", Model: "anthropic/claude-sonnet-4-5"},
		"gemini":   {Name: "acp:gemini --acp --skip-trust"},
	} {
		t.Run(cli, func(t *testing.T) {
			l := newLive(t, cli, options)
			l.resumes(l.works())
			l.restarts()
			l.fails(scripted.Unauthorized)
		})
	}
}

func TestRealOpenClaw(t *testing.T) {
	l := newLive(t, "openclaw", agent.Options{Name: "openclaw"})
	l.works()
	l.stops()
	l.fails(scripted.UsageLimit)
	l.keepsNotes()
}

func TestRealOpenClawGateway(t *testing.T) {
	l := newLive(t, "openclaw", agent.Options{Name: "openclaw", InPlace: true})
	startGateway(t)
	conversation := state.Conversation{Agent: "openclaw", ID: "aaaaaaaa-0000-4000-8000-000000000001"}
	out := l.play(agent.Turn{Prompt: "Create hello.txt.", Conversation: conversation}, scripted.Text("Done."))
	if out.Summary != "Done." {
		t.Fatalf("first turn: %+v", out)
	}
	l.resumes(conversation)
	l.isFollowed(conversation)
}

// startGateway runs a gateway of the test's own on a free port, and waits until it is ready.
func startGateway(t *testing.T) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	t.Setenv("OPENCLAW_GATEWAY_PORT", fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	supervisor, err := process.Start(process.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { supervisor.Close() })
	ready, ended, log := make(chan struct{}), make(chan struct{}), process.NewTail(4000)
	announce := sync.OnceFunc(func() { close(ready) })
	output := process.Lines(4000, func(line []byte) {
		fmt.Fprintf(log, "%s\n", line)
		if strings.Contains(string(line), "[gateway] ready") {
			announce()
		}
	})
	spec := process.Spec{
		Argv: []string{"openclaw", "gateway", "run"}, Dir: os.Getenv("HOME"), Env: os.Environ(), Stdout: output,
		Stderr: output,
	}
	go func() {
		defer close(ended)
		_, _ = supervisor.Run(context.Background(), spec) // its output says why it ended
	}()
	select {
	case <-ready:
	case <-ended:
		t.Fatal("the gateway did not start:\n" + log.String())
	}
}
