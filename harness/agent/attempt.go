package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

const (
	maxMessage   = 64 << 10
	maxTools     = 100
	maxOpenCalls = 256
	// longWait is the longest back-off that a CLI may sleep through. autosure takes a longer one
	// over, because its own waits show in the status and survive a restart.
	longWait = time.Minute
)

// attempt is one start of an agent's program. It turns what an adapter reads into events, and
// gathers the outcome in bounded memory.
type attempt struct {
	Turn
	agent   string
	cancel  context.CancelFunc
	reading sync.Mutex // held while output is read

	out                 Outcome
	calls               map[string]Event // tool calls that have not ended
	message             string           // the end of the latest message
	partial             string           // the end of a message that is still arriving
	announced, edited   bool
	narrated            bool // message is all that a program printed, not one message
	over                bool // the turn has ended, although the program still runs
	cut                 bool // the cause is final
	unknownConversation bool
}

// events reads one JSON value of type T from each line. A field that has changed its type costs
// only that field; a line that is not JSON is ignored.
func events[T any](handle func(T)) io.Writer {
	return process.Lines(maxLine, func(line []byte) {
		var event T
		if len(line) > 0 && line[0] == '{' && readable(json.Unmarshal(line, &event)) {
			handle(event)
		}
	})
}

func readable(err error) bool {
	var mismatch *json.UnmarshalTypeError
	return err == nil || errors.As(err, &mismatch)
}

// locked is for an adapter that reports from a goroutine of its own.
func (a *attempt) locked(change func()) {
	a.reading.Lock()
	defer a.reading.Unlock()
	change()
}

func (a *attempt) emit(event Event) {
	if a.OnEvent != nil {
		a.OnEvent(event)
	}
}

func (a *attempt) started(id string) {
	if id == "" || a.announced && id == a.out.Conversation.ID {
		return
	}
	if id != a.out.Conversation.ID {
		a.out.Conversation = state.Conversation{ID: id}
	}
	a.out.Conversation.Agent, a.announced = a.agent, true
	a.emit(Event{Kind: Started, Conversation: a.out.Conversation})
}

// said records a whole message.
func (a *attempt) said(message string) {
	if strings.TrimSpace(message) == "" {
		return
	}
	a.out.SawOutput, a.message = true, text.Tail(message, maxMessage)
	a.emit(Event{Kind: Text, Text: a.message})
}

// saying records a piece of a message, which the next tool call or flush completes.
func (a *attempt) saying(piece string) {
	a.out.SawOutput, a.partial = true, text.Tail(a.partial+piece, maxMessage)
}

func (a *attempt) flush() {
	a.said(a.partial)
	a.partial = ""
}

// spent records the usage of the turn so far.
func (a *attempt) spent(usage state.Usage) {
	a.out.Usage = usage
	a.emit(Event{Kind: Usage, Usage: usage})
}

// retrying records that the CLI will repeat a failed request after the delay.
func (a *attempt) retrying(cause state.Cause, message string, delay time.Duration) {
	a.emit(Event{Kind: Retry, Cause: cause, Text: text.Head(message, maxTail)})
	if cause == state.CauseRateLimit && delay > longWait {
		a.out.ResetAt = time.Now().Add(delay)
		a.cutOff(cause, fact.Verbatim(message))
	}
}

// fail records why the turn failed, in the agent's words.
func (a *attempt) fail(cause state.Cause, message string) { a.failFor(cause, fact.Verbatim(message)) }

// failFor is fail with a reason in our own words.
func (a *attempt) failFor(cause state.Cause, why *fact.Fact) {
	if !a.cut {
		a.out.ErrorFacts = state.Within(why, lastPart, maxTail)
		a.out.Cause, a.out.Error = cause, a.out.ErrorFacts.String()
	}
}

func lastPart(s string, limit int) string { return text.Tail(strings.TrimSpace(text.Plain(s)), limit) }

func cannotPrepare(err error) *fact.Fact {
	return fact.Of("the files that the agent starts from cannot be written: {1}", err)
}

// cutOff ends the turn now, for a cause that nothing later replaces.
func (a *attempt) cutOff(cause state.Cause, why *fact.Fact) {
	a.failFor(cause, why)
	a.cut = true
	a.cancel()
}

// usageError matches how the CLIs' argument parsers refuse a command line.
var usageError = text.LazyRegexp(
	`(?im)^(error: )?(unknown (option|argument)|unexpected argument|the argument '|invalid value).*`)

// died explains a program that ended without giving a cause in its events.
func (a *attempt) died(end exit) {
	message := lastLines(end.stderr, 5)
	cause, usage := Classify(message), usageError().FindString(end.stderr)
	switch {
	case a.out.SawOutput:
	case end.code == 126 || end.code == 127:
		cause = state.CauseMissing
	case usage != "" && !a.narrated:
		cause, message = state.CauseSetup, usage
	}
	a.failFor(cause, cmp.Or(fact.Verbatim(message), fact.Of("{1} ended with exit code {2} and no result",
		a.agent, end.code)))
}

func (a *attempt) outcome() Outcome {
	out := a.out
	summary, claim, why := splitClaim(text.Plain(a.message), a.Prompt)
	out.Summary = summary
	if a.narrated {
		out.Summary = closingWords(summary)
	}
	out.Shortened = out.Summary != summary || len(a.message) > maxMessage-utf8.UTFMax
	if out.Cause == state.CauseSetup && out.SawOutput && !a.narrated {
		out.Cause = state.CauseAgent // earlier requests were answered, so only a resume can tell whether it lasts
	}
	if out.Cause == "" {
		out.Claim, out.Needs = claim, why
		out.Question = claim == "" && !a.edited && asks(summary, a.Prompt)
	}
	switch {
	case out.Cause != state.CauseRateLimit:
		out.ResetAt = time.Time{}
	case out.ResetAt.IsZero():
		out.ResetAt = resetTime(out.Error, time.Now())
	}
	return out
}
