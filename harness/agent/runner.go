package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

const (
	// maxLine bounds one event of a CLI. A longer one is ignored, like any that cannot be read.
	maxLine = 4 << 20
	// maxTail is how much is kept of the end of stderr, of a tool's output and of an error.
	maxTail = 4 << 10
)

// adapter is what differs between agents. Its play starts the program through the attempt and
// tells the attempt what the output means.
type adapter interface {
	Info() Info
	play(context.Context, *attempt)
}

// runner is the part that all agents share.
type runner struct {
	adapter
	// product is zero for a program that autosure does not know, and program for one that it does not start itself.
	product product
	program string
	options Options
}

func (r runner) Info() Info {
	info := r.adapter.Info()
	info.ReadOnly = r.product.settings.user
	return info
}

// Turn runs the agent under the rules that it has in the checkout.
func (r runner) Turn(ctx context.Context, turn Turn) Outcome {
	lift, err := r.product.settings.impose(r.options, turn.Dir)
	if err != nil {
		why := fact.Of("the workspace cannot be given the checkout's agent settings: {1}", err)
		return Outcome{Cause: state.CauseSetup, Error: why.String(), ErrorFacts: why, Conversation: turn.Conversation}
	}
	changed := r.product.settings.watchUser(r.options.Checkout)
	outcome := r.converse(ctx, turn)
	outcome.ChangedSettings = changed()
	if err := lift(); err != nil && outcome.Cause == "" {
		why := fact.Of("the workspace's own agent settings cannot be put back: {1}", err)
		outcome.Cause, outcome.Error, outcome.ErrorFacts = state.CauseAgent, why.String(), why
	}
	return outcome
}

// converse continues the turn's conversation, or begins a new one where it cannot.
func (r runner) converse(ctx context.Context, turn Turn) Outcome {
	info, began := r.adapter.Info(), time.Now()
	owner := cmp.Or(turn.Conversation.Agent, info.Name)
	if !info.Converses || turn.Conversation.ID == "" || owner != info.Name {
		return r.try(ctx, turn.afresh()).outcome()
	}
	attempt := r.try(ctx, turn)
	first := attempt.outcome()
	// A service also refuses a conversation that has become malformed. A new one shows which it is.
	refused := first.Cause == state.CauseSetup && turn.Follower == nil
	if !attempt.unknownConversation && !refused {
		return first
	}
	if turn.Timeout > 0 {
		turn.Timeout = max(turn.Timeout-time.Since(began), time.Second)
	}
	second := r.try(ctx, turn.afresh()).outcome()
	if refused && second.Cause == state.CauseSetup {
		return first
	}
	second.Restarted = true
	return second
}

func (t Turn) afresh() Turn {
	if t.FreshPrompt != "" {
		t.Prompt = t.FreshPrompt
	}
	t.Conversation = state.Conversation{}
	return t
}

func (r runner) try(ctx context.Context, turn Turn) *attempt {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a := &attempt{Turn: turn, agent: r.Info().Name, cancel: cancel, calls: map[string]Event{}}
	a.out.Conversation = turn.Conversation
	turn.Follower.ours(ctx, turn.Prompt)
	r.play(ctx, a)
	turn.Follower.ours(ctx, "")
	return a
}

// launch says how to start a program and who reads its output.
type launch struct {
	argv, env []string
	// stdin is the prompt when nil.
	stdin          io.Reader
	stdout, stderr io.Writer
}

// exit is how a program ended.
type exit struct {
	code   int
	stderr string
}

// run starts the program and waits for it. An end that the program did not choose, such as a
// timeout, is recorded here and outranks whatever the adapter concludes from the output.
func (a *attempt) run(ctx context.Context, l launch) exit {
	if l.stdin == nil {
		l.stdin = strings.NewReader(a.Prompt)
	}
	env := a.Env
	if env == nil {
		env = process.Environ()
	}
	tail := process.NewTail(maxTail)
	result, err := a.Supervisor.Run(ctx, process.Spec{
		Argv: l.argv, Dir: a.Dir, Env: slices.Concat(env, l.env), Stdin: l.stdin,
		Stdout:  tee{&a.reading, []io.Writer{a.Log, l.stdout}},
		Stderr:  tee{&a.reading, []io.Writer{a.Log, l.stderr, tail}},
		Timeout: a.Timeout, Stall: a.Stall, Pulse: a.Pulse,
	})
	a.reading.Lock()
	defer a.reading.Unlock()
	for _, w := range []io.Writer{l.stdout, l.stderr} {
		if closer, ok := w.(io.Closer); ok {
			closer.Close() // delivers a last line that has no line end
		}
	}
	switch {
	case a.over:
	case result.End == process.Canceled, err != nil && ctx.Err() != nil:
		a.cutOff(state.CauseCanceled, fact.Of("the turn was stopped"))
	case errors.Is(err, process.ErrNotFound):
		a.cutOff(state.CauseMissing, fact.OfError(err))
	case err != nil:
		a.cutOff(state.CauseAgent, fact.OfError(err))
	case result.End == process.TimedOut:
		a.cutOff(state.CauseTimeout, fact.Of("the turn took longer than {1}", a.Timeout))
	case result.End == process.Stalled:
		a.cutOff(state.CauseStalled, fact.Of("no output and no CPU use for {1}", a.Stall))
	}
	return exit{result.ExitCode, strings.TrimSpace(text.Plain(tail.String()))}
}

// tee copies a program's output to its readers, one write at a time. A full disk under the log
// must not end the turn, so their errors are dropped.
type tee struct {
	mu      *sync.Mutex
	readers []io.Writer
}

func (t tee) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, reader := range t.readers {
		if reader != nil {
			_, _ = reader.Write(p)
		}
	}
	return len(p), nil
}

// promptFile writes the prompt to a file, and gives its path and a function that tidies up.
func (a *attempt) promptFile() (path string, remove func(), err error) {
	if a.PromptFile != "" {
		return a.PromptFile, func() {}, os.WriteFile(a.PromptFile, []byte(a.Prompt), 0o600)
	}
	return a.tempFile("autosure-prompt-*.md", a.Prompt)
}

// tempDir is the agent's own temporary folder, which it can reach from inside the fence.
func (a *attempt) tempDir() string {
	for _, entry := range slices.Backward(a.Env) {
		if dir, found := strings.CutPrefix(entry, "TMPDIR="); found {
			return dir
		}
	}
	return os.TempDir()
}

func (a *attempt) tempFile(pattern, content string) (path string, remove func(), err error) {
	file, err := os.CreateTemp(a.tempDir(), pattern)
	if err != nil {
		return "", func() {}, err
	}
	_, err = file.WriteString(content)
	return file.Name(), func() { os.Remove(file.Name()) }, errors.Join(err, file.Close())
}
