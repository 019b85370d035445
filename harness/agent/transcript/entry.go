// Package transcript reads the conversations that agent CLIs save. It is the only place that knows
// their formats. What it gives is not redacted.
package transcript

import "time"

// Format names the CLI that wrote a transcript.
type Format string

// The formats.
const (
	Claude   Format = "claude"
	Codex    Format = "codex"
	OpenClaw Format = "openclaw"
)

// Kind says what an entry is.
type Kind int

// The kinds of entry.
const (
	// Person is a message from whoever drives the CLI. Text that the CLI itself adds in the
	// user's role, such as summaries, reminders and a subagent's brief, gives no entry.
	Person Kind = iota + 1
	AgentText
	ToolCall
	ToolResult
	TurnEnded
	TurnFailed
	TurnInterrupted
	// Totals gives Tokens and Cost for the whole conversation so far. Claude Code saves them as it exits.
	Totals
	// Envelope names the Sender of the Person just before it. Some versions of OpenClaw save that apart.
	Envelope
	// Peer is a message from another agent that OpenClaw did not mark as one. It shows that other such
	// messages may pass for a Person's.
	Peer
	// spent is one model call. It is added to Progress and never visited.
	spent
)

// Entry is one thing that happened in a conversation.
type Entry struct {
	Kind Kind
	// ID is the CLI's name for the line that held it, if it has one.
	ID   string
	When time.Time
	// From is the cursor before that line, with the conversation and folder that the line belongs to.
	From Cursor
	// Text is the message, the description of a call, the tool's output, or the turn's error.
	Text string
	// Sender is set for a Person whom OpenClaw names.
	Sender Sender
	// Unsigned marks a Person whose message came by a way that programs use too, such as `claude -p`,
	// with nothing to say that somebody typed it.
	Unsigned bool

	// Call joins a ToolResult to its ToolCall. A result can also come alone, with its own Tool.
	Call string
	Tool Tool
	// Exit is a result's exit status, or 1 for any other failure of a tool.
	Exit int
	// Running marks a result that says only that the command goes on in the background.
	Running bool
	// Typed is what a person typed when they refused the call, or answered its question.
	Typed string

	// Code is the CLI's own name for why a turn failed, and Status the HTTP status, where it records them.
	Code   string
	Status int
	// ResetAt is when the usage limit that failed a turn ends.
	ResetAt time.Time

	Tokens int64
	Cost   float64
}

// Tool is what a call asked for.
type Tool struct {
	Name string
	// Command is set for a shell call, and Dir if it ran outside the conversation's folder.
	Command, Dir string
	// Skill is set for a call that loads one.
	Skill string
	// Edits are the files that the call writes.
	Edits []Edit
}

// Edit is a change to one file. Content is known only if Whole.
type Edit struct {
	Path, Content string
	Whole         bool
}

// Cursor is a place in a transcript, with what earlier lines said about the conversation. The zero
// Cursor is the start.
type Cursor struct {
	// Offset counts bytes in a file, and events in a database.
	Offset       int64  `json:"offset"`
	Conversation string `json:"conversation,omitempty"`
	Dir          string `json:"dir,omitempty"`
	Commit       string `json:"commit,omitempty"`
	// DirUnsure says that Dir may not be where the agent works. Workspace can tell.
	DirUnsure bool `json:"dir_unsure,omitempty"`
	// Delegated marks a conversation that another agent drives.
	Delegated bool `json:"delegated,omitempty"`
	// Headless marks a conversation that was not started in the CLI's own interface.
	Headless bool `json:"headless,omitempty"`
}
