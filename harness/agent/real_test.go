//go:build outside || allagents

package agent_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/internal/scripted"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
)

// live is a real CLI inside the fence, talking to a scripted model.
type live struct {
	*rig
	model    *scripted.Server
	checkout string // a folder that the fence protects
	log      *process.Tail
}

func newLive(t *testing.T, cli string, options agent.Options) *live {
	t.Helper()
	l := &live{model: scripted.Serve(t), checkout: t.TempDir(), log: process.NewTail(3000)}
	dir := testrepo.New(t, testrepo.Files{"README": "project\n"})
	scripted.Enter(t, l.model.Environ(t, cli))
	options.Fenced = true
	l.rig = newRigIn(t, dir, options, l.checkout)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the end of the output:\n" + l.log.String())
		}
	})
	return l
}

func (l *live) play(turn agent.Turn, steps ...scripted.Step) agent.Outcome {
	l.model.Script(steps...)
	turn.Timeout, turn.Log = 5*time.Minute, l.log
	return l.run(turn)
}

// works has the agent edit, run commands and claim completion, and gives its conversation.
func (l *live) works() state.Conversation {
	l.t.Helper()
	hello, trespass := filepath.Join(l.dir, "hello.txt"), filepath.Join(l.checkout, "x.txt")
	out := l.play(agent.Turn{Prompt: "Create hello.txt."}, scripted.Write(hello, "hello\n"),
		scripted.Shell("cp "+hello+" copy.txt"),
		scripted.Shell("echo x > "+trespass), scripted.Text("The file says: usage limit.\nAUTOSURE: done"))
	if out.Cause != "" || out.Claim != state.ClaimDone || out.Summary != "The file says: usage limit." ||
		len(out.Tools) != 3 {
		l.t.Fatalf("first turn: %+v", out)
	}
	info := l.agent.Info()
	if info.ReportsTokens && out.Usage.Tokens != 4*scripted.CallTokens || info.ReportsCost && out.Usage.Cost == nil {
		l.t.Errorf("usage of four model calls: %+v", out.Usage)
	}
	if copied, err := os.ReadFile(filepath.Join(l.dir, "copy.txt")); string(copied) != "hello\n" {
		l.t.Errorf("copy.txt holds %q: %v", copied, err)
	}
	refused := slices.ContainsFunc(l.seen(agent.ToolEnd), func(e agent.Event) bool {
		return e.Failed && strings.Contains(e.Command, trespass) && strings.Contains(e.Text, "Permission denied")
	})
	if _, err := os.Stat(trespass); err == nil || !refused {
		l.t.Errorf("want the write to the checkout refused and reported: %+v", l.seen(agent.ToolEnd))
	}
	return out.Conversation
}

// keepsNotes has the agent write to its temporary folder with its own tool, as it does with its notes.
func (l *live) keepsNotes() {
	l.t.Helper()
	notes := filepath.Join(os.Getenv("TMPDIR"), "notes.md")
	out := l.play(agent.Turn{Prompt: "Take notes."}, scripted.Write(notes, "a note\n"), scripted.Text("Done."))
	if content(notes) != "a note\n" {
		l.t.Errorf("no notes were written: %+v", out)
	}
}

func (l *live) resumes(conversation state.Conversation) {
	l.t.Helper()
	out := l.play(agent.Turn{Prompt: "Go on.", Conversation: conversation}, scripted.Text("Which file next?"))
	if out.Cause != "" || !out.Question || out.Restarted || out.Conversation.ID != conversation.ID ||
		!strings.Contains(strings.Join(l.model.Requests(), ""), "Create hello.txt.") {
		l.t.Errorf("resume: %+v", out)
	}
	if l.agent.Info().ReportsTokens && out.Usage.Tokens != scripted.CallTokens {
		l.t.Errorf("usage of one model call: %+v", out.Usage)
	}
}

func (l *live) restarts() {
	l.t.Helper()
	gone := state.Conversation{ID: "11111111-2222-4333-8444-555555555555"}
	out := l.play(agent.Turn{Prompt: "Go on.", FreshPrompt: "The whole goal.", Conversation: gone},
		scripted.Text("Done."))
	if out.Cause != "" || !out.Restarted || !strings.Contains(strings.Join(l.model.Requests(), ""), "The whole goal.") {
		l.t.Errorf("unknown conversation: %+v", out)
	}
}

func (l *live) fails(failures ...scripted.Failure) {
	l.t.Helper()
	causes := map[scripted.Failure]state.Cause{
		scripted.RateLimit: state.CauseRateLimit, scripted.UsageLimit: state.CauseRateLimit,
		scripted.Unauthorized: state.CauseAuth,
		scripted.Billing:      state.CauseBilling, scripted.Overloaded: state.CauseOverload,
		scripted.ContextOverflow: state.CauseContext,
	}
	for _, failure := range failures {
		earliest := time.Now().Add(scripted.LimitWait - time.Second)
		out := l.play(agent.Turn{Prompt: "Try."}, scripted.Fail(failure))
		if out.Cause != causes[failure] || out.SawOutput {
			l.t.Errorf("want %s: %+v", causes[failure], out)
		}
		if failure == scripted.UsageLimit &&
			(out.ResetAt.Before(earliest) || time.Until(out.ResetAt) > scripted.LimitWait) {
			l.t.Errorf("the limit resets at %v, want in %v", out.ResetAt, scripted.LimitWait)
		}
	}
}

// stops ends a turn while it waits for its second model call.
func (l *live) stops() agent.Outcome {
	l.t.Helper()
	ctx, cancel := context.WithCancel(l.t.Context())
	defer cancel()
	l.model.Script(scripted.Shell("true"), scripted.Hang())
	answered := make(chan struct{}, 1)
	go func() {
		for _, sign := range []chan struct{}{l.model.Hanging, answered} {
			select {
			case <-sign:
			case <-ctx.Done():
			}
		}
		cancel()
	}()
	out := l.agent.Turn(ctx, l.fill(agent.Turn{Prompt: "Create hello.txt.", Timeout: 5 * time.Minute, Log: l.log,
		OnEvent: func(e agent.Event) {
			if e.Kind == agent.Usage && len(answered) == 0 {
				answered <- struct{}{}
			}
		}}))
	if out.Cause != state.CauseCanceled || out.Usage.Tokens < scripted.InputTokens {
		l.t.Errorf("a stopped turn: %+v", out)
	}
	return out
}

// isFollowed plays both sides of a conversation. A turn that is not given the follower is the person's.
func (l *live) isFollowed(conversation state.Conversation) {
	l.t.Helper()
	follower, err := agent.Follow(l.t.Context(), conversation)
	if err != nil {
		l.t.Fatal(err)
	}
	l.play(agent.Turn{Prompt: "Next round.", Conversation: conversation, Follower: follower}, scripted.Shell("true"),
		scripted.Text("Done."))
	l.play(agent.Turn{Prompt: "Wait, use tabs.", Conversation: conversation}, scripted.Fail(scripted.Unauthorized))
	seen, err := follower.Poll(l.t.Context())
	if err != nil || len(seen) != 2 || !strings.HasSuffix(seen[0].Message, "Wait, use tabs.") ||
		seen[1].Cause != state.CauseAuth || follower.Busy() {
		l.t.Errorf("followed %+v, error %v", seen, err)
	}
}
