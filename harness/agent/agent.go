// Package agent runs one turn of a coding agent and reports it in the same few events and one
// outcome, whichever program did the work.
package agent

import (
	"context"
	"io"
	"time"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// Agent is a program that edits files when prompted.
type Agent interface {
	Info() Info
	// Turn blocks until the program has ended. Every kind of failure is in the outcome.
	Turn(context.Context, Turn) Outcome
}

// Options choose an agent and say how to start it.
type Options struct {
	// Name is one of Names, or "acp:COMMAND". Empty means the first one installed.
	Name string
	// Command is a shell command to use as the agent, in place of Name.
	Command string
	Model   string
	Args    []string
	// Checkout is the root of the user's checkout. The agent gets the trust and the settings that it has there.
	Checkout string
	// Hidden lists the absolute paths that the agent must not see, even if they hold its settings.
	Hidden []string
	// Writable lists folders outside the workspace that the user lets the agent write.
	Writable []string
	// Fenced says that autosure's write fence is on. The CLIs' own sandboxes cannot start inside it.
	Fenced  bool
	InPlace bool
}

// Info is what is known about an agent before its first turn.
type Info struct {
	// Name is "command" for a shell command.
	Name string
	// Credential names the kind of credential that the agent will use, or is empty if that is unknown.
	Credential string
	// StateDirs are the folders and files that the fence must let the agent write.
	StateDirs []string
	// ReadOnly is the user's rules and hooks among them, which the fence protects where it can.
	ReadOnly []string
	// Limits tell the user, a sentence each, what the agent cannot do in a run although it can for them.
	Limits []string
	// Refusal says why the agent will not work in this checkout at all, and what to do about it.
	Refusal *fact.Fact

	ReportsTokens, ReportsCost bool
	// Converses says that a later turn can continue the conversation of an earlier one.
	Converses bool
}

// Turn is one prompt for the agent.
type Turn struct {
	Supervisor *process.Supervisor
	Dir        string
	Prompt     string
	// FreshPrompt, if set, replaces Prompt when there is no conversation to continue. A prompt written
	// for a resume lacks the goal.
	FreshPrompt string
	// PromptFile is where Turn writes the prompt for programs that read it from a file. Empty
	// means a temporary file.
	PromptFile string
	// Env is the whole environment of the agent.
	Env []string
	// Conversation is continued if it has an id and belongs to this agent.
	Conversation state.Conversation
	// Follower is set when a person has the conversation open too.
	Follower       *Follower
	Timeout, Stall time.Duration
	Pulse          *process.Pulse
	// MaxCost is what this turn may spend, for the agents that can stop themselves. Zero is no limit.
	MaxCost float64
	// Log gets the program's raw output.
	Log io.Writer
	// OnEvent is called for one event at a time, and never after Turn returns.
	OnEvent func(Event)
}

// Kind says which fields of an Event are set.
type Kind int

// The kinds of event.
const (
	// Started gives Conversation, as soon as its id is known.
	Started Kind = iota + 1
	// Text gives Text, something that the agent said.
	Text
	// ToolStart gives Tool, and Command or Path.
	ToolStart
	// ToolEnd gives the same, with Failed and the end of the tool's output in Text.
	ToolEnd
	// Denied takes the place of ToolEnd when the CLI's own policy refused the call. Text says why.
	Denied
	// Usage gives Usage, the spend of this turn so far.
	Usage
	// Retry gives Cause and Text, when the CLI repeats a failed request by itself.
	Retry
)

// Event is one thing that happened during a turn.
type Event struct {
	Kind                Kind
	Conversation        state.Conversation
	Text                string
	Tool, Command, Path string
	// Edits says that the tool exists to change files. A shell command may change them too.
	Edits  bool
	Failed bool
	Usage  state.Usage
	Cause  state.Cause
}

// Operation names a tool call in a line: its command, or the tool and its path.
func (e Event) Operation() string {
	switch {
	case e.Command != "":
		return e.Command
	case e.Path != "":
		return e.Tool + " " + e.Path
	}
	return e.Tool
}

// Outcome is how a turn ended.
type Outcome struct {
	// Cause is empty when the turn ended normally. Error then is too.
	Cause state.Cause
	Error string
	// ErrorFacts is the same for a reader of any language.
	ErrorFacts *fact.Fact
	// Summary is the agent's last message, without that last line.
	Summary string
	// Shortened says that it is only the end of that.
	Shortened bool
	// Claim is what its last line says, and Needs what it asks of a person there.
	Claim state.Claim
	Needs string
	// Question says that the agent used no editing tool and ended by asking something. A shell
	// command may still have changed files.
	Question bool
	// SawOutput says that the model answered at all. A stall without it may be a silent rate limit.
	SawOutput bool
	// Restarted says that the agent did not know the conversation, so the turn began a new one.
	Restarted bool
	// ResetAt is when a rate limit ends, and zero if the agent did not say.
	ResetAt      time.Time
	Conversation state.Conversation
	// Usage is the spend of this turn alone, also of one that was cut off.
	Usage state.Usage
	// Tools lists the last tool calls, a line each.
	Tools []string
	// ChangedSettings lists the files with the user's own rules and hooks that changed during the turn.
	ChangedSettings []string
}

// Why gives the error.
func (o Outcome) Why() *fact.Fact { return fact.Stored(o.ErrorFacts, o.Error) }
