package agent

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/agent/transcript"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// openclawWatch turns OpenClaw's transcript and its log into events while a turn runs.
type openclawWatch struct {
	*attempt
	tail tail
	// stateDir is where `agent exec` will put its transcript, and session is the id of a local turn's.
	stateDir, session string
	// patience is the stall limit for a turn in the gateway, whose work the supervisor cannot see.
	patience time.Duration
	moved    time.Time
}

func (w *openclawWatch) joinGateway(ctx context.Context) {
	w.started(w.Conversation.ID)
	if w.tail.attach(ctx, transcript.OpenClaw, w.Conversation.ID) == nil {
		w.patience, w.moved = w.Stall, time.Now()
	}
	w.Stall = 0
}

// start polls until stop is called, and then once more.
func (w *openclawWatch) start(ctx context.Context) (stop func()) {
	ctx = context.WithoutCancel(ctx) // a turn that was cut off has still spent something
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				w.locked(func() { w.poll(ctx) })
			case <-quit:
				w.patience = 0
				w.poll(ctx)
				return
			}
		}
	}()
	return func() {
		close(quit)
		<-done
	}
}

// poll drops errors: the store may be half made or busy, and the final document decides the outcome.
func (w *openclawWatch) poll(ctx context.Context) {
	if !w.tail.attached() && w.stateDir != "" {
		found, _ := transcript.List(ctx, transcript.OpenClaw, filepath.Join(w.stateDir, "agents"))
		if len(found) > 0 {
			w.tail.source = found[0].Source
		}
	}
	if !w.tail.attached() && w.tail.attach(ctx, transcript.OpenClaw, w.session) == nil {
		w.tail.at.Offset = 0
	}
	_ = w.tail.read(ctx, w.take)
	if w.tail.spent.Tokens > w.out.Usage.Tokens {
		w.spent(w.tail.spent)
	}
	if w.patience > 0 && time.Since(w.moved) > w.patience {
		w.cutOff(state.CauseStalled, fact.Of("nothing was added to the conversation for {1}", w.patience))
	}
}

func (w *openclawWatch) take(entry transcript.Entry) {
	w.moved = time.Now()
	switch entry.Kind {
	case transcript.AgentText:
		w.said(entry.Text)
	case transcript.ToolCall:
		call := Event{Tool: entry.Tool.Name, Command: entry.Tool.Command}
		if edits := entry.Tool.Edits; len(edits) > 0 {
			call.Path, call.Edits = edits[0].Path, true
		}
		w.toolStarted(entry.Call, call)
	case transcript.ToolResult:
		// A refusal is a JSON error of the tool itself, which the output of a command that ran is not.
		refused := entry.Exit != 0 && strings.HasPrefix(entry.Text, "{") &&
			(strings.Contains(entry.Text, `"exec denied`) || strings.Contains(entry.Text, `"Path escapes sandbox root`))
		if refused {
			w.toolDenied(entry.Call, entry.Text)
		}
		w.toolEnded(entry.Call, entry.Exit != 0, entry.Text)
	}
}

// logged finds a back-off, which OpenClaw sleeps through with no other sign.
func (w *openclawWatch) logged(line []byte) {
	message, delay, found := strings.Cut(string(line), ": delayMs=")
	_, reason, named := strings.Cut(message, " reason=")
	if found && named && strings.HasPrefix(message, "[agent/embedded] ") {
		w.retrying(classifyCode(reason, 0, reason), message, time.Duration(number(delay))*time.Millisecond)
	}
}
