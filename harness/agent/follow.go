package agent

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/autosure/autosure/harness/agent/transcript"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// Activity is something that a person did in a followed conversation: either Message or Ended is set.
type Activity struct {
	// Message is what the person typed. The agent has already received it.
	Message string
	// Ended says that a turn of theirs is over. Cause is empty if it ended normally, and
	// CauseCanceled if they interrupted it.
	Ended   bool
	Cause   state.Cause
	Error   string
	ResetAt time.Time
}

// Follower watches a conversation that a person has open. Give it to each Turn in that
// conversation, so that it can tell autosure's turns from theirs. It is safe for concurrent use.
type Follower struct {
	mu      sync.Mutex
	tail    tail
	found   []Activity
	prompt  string // of the turn that autosure is running, or empty
	command string // a slash command that the agent has not acted on yet
	busy    bool
	// own says that the latest prompt was autosure's, and last is when the latest entry was written.
	own  bool
	last time.Time
}

// PromptMark starts every prompt, so that a transcript tells autosure's from what a person typed.
const PromptMark = "[autosure]\n"

// abandonedAfter is how long an unfinished turn must have been silent for Follow to take it for dead.
const abandonedAfter = 10 * time.Minute

// Follow starts at the present end of a conversation. The error wraps errors.ErrUnsupported for an
// agent whose transcripts autosure cannot read, and fs.ErrNotExist for an unknown id.
func Follow(ctx context.Context, conversation state.Conversation) (*Follower, error) {
	format := transcript.Format(conversation.Agent)
	if !slices.Contains([]transcript.Format{transcript.Claude, transcript.Codex, transcript.OpenClaw}, format) {
		return nil, fact.Error("cannot follow the conversation of {1}: {2}", conversation.Agent, errors.ErrUnsupported)
	}
	f := &Follower{}
	if err := f.tail.attach(ctx, format, conversation.ID); err != nil {
		return nil, err
	}
	// The recent past is read only to learn whether a turn is under way.
	recent := int64(1 << 20) // bytes
	if f.tail.source.Session != "" {
		recent = 50 // events
	}
	f.tail.at.Offset = max(0, f.tail.at.Offset-recent)
	if _, err := f.Poll(ctx); err != nil {
		return nil, err
	}
	f.busy = f.busy && (f.last.IsZero() || time.Since(f.last) < abandonedAfter)
	return f, nil
}

// Poll gives what the person has done since the last call, oldest first. It does not wait.
func (f *Follower) Poll(ctx context.Context) ([]Activity, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.tail.read(ctx, f.take)
	found := f.found
	f.found = nil
	return found, err
}

// Busy reports whether a turn of the person's was under way at the last Poll. It stays true if
// their CLI was killed in the middle of one, so bound any wait for it.
func (f *Follower) Busy() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.busy
}

// ours marks the start of a turn of autosure's, or with no prompt its end.
func (f *Follower) ours(ctx context.Context, prompt string) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = f.tail.read(context.WithoutCancel(ctx), f.take) // the next Poll reports a lasting error
	f.prompt = squeeze(prompt)
}

func (f *Follower) take(entry transcript.Entry) {
	if entry.When.After(f.last) {
		f.last = entry.When
	}
	switch {
	case entry.Kind == transcript.Person:
		f.typed(entry.Text)
	case entry.Kind == transcript.ToolResult, entry.Kind == transcript.Totals, entry.Kind == transcript.Envelope,
		entry.Kind == transcript.Peer:
	case f.prompt != "", f.own: // the rest belongs to autosure's turn, which has its own outcome
		f.busy = false
	case entry.Kind == transcript.AgentText, entry.Kind == transcript.ToolCall:
		if f.command != "" {
			f.add(Activity{Message: f.command})
		}
		if last := len(f.found) - 1; last >= 0 && f.found[last].Cause != "" {
			f.found = f.found[:last] // the CLI retried by itself
		}
		f.command, f.busy = "", true
	default:
		f.add(ended(entry))
		f.command, f.busy = "", false
	}
}

var (
	// The CLIs record a skill as /name or $name, and OpenClaw as a sentence.
	ownCommand = text.LazyRegexp(`\A(?:\[[^\]\n]*\] )?(?:\[?[/$](?:skill[ :])?autosure|` +
		`use the ("autosure" skill|following .*skills.*\n- autosure\b))|\n\s*[/$]autosure.*\z`)
	slashCommand = text.LazyRegexp(`^/[\w:-]+(?:\s|$)`)
)

func (f *Follower) typed(message string) {
	// The mark tells the turns of an earlier process, which a stop or a crash may have left without an end.
	before, _, marked := strings.Cut(message, PromptMark)
	f.command, f.own = "", marked && (before == "" || strings.HasSuffix(before, "] ")) || f.isPrompt(message)
	switch {
	case f.own:
		f.busy = false
	case ownCommand().MatchString(text.Fold(message)):
		f.busy = true
	case slashCommand().MatchString(message): // one such as /cost never reaches the agent
		f.command = message
	default:
		f.add(Activity{Message: message})
		f.busy = true
	}
}

// isPrompt allows for what a CLI puts before a prompt, and for parts that it drops from a long one.
func (f *Follower) isPrompt(message string) bool {
	const telling = 200
	message = squeeze(message)
	if len(f.prompt) > telling {
		return strings.Contains(message, text.Head(f.prompt, telling)) ||
			strings.HasSuffix(message, text.Tail(f.prompt, telling))
	}
	before, found := strings.CutSuffix(message, f.prompt)
	return f.prompt != "" && found && (before == "" || strings.HasSuffix(before, "] "))
}

func (f *Follower) add(activity Activity) {
	const maxActivities = 256
	activity.Message = strings.Clone(text.Head(activity.Message, maxMessage))
	f.found = append(f.found[max(0, len(f.found)+1-maxActivities):], activity)
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

func ended(entry transcript.Entry) Activity {
	activity := Activity{Ended: true, Error: text.Head(text.Plain(entry.Text), maxTail)}
	switch entry.Kind {
	case transcript.TurnInterrupted:
		activity.Cause = state.CauseCanceled
	case transcript.TurnFailed:
		activity.Cause = classifyCode(entry.Code, entry.Status, activity.Error)
	}
	if activity.Cause == state.CauseSetup {
		activity.Cause = state.CauseAgent // a resume tells whether it lasts
	}
	if activity.Cause == state.CauseRateLimit {
		activity.ResetAt = entry.ResetAt
		if activity.ResetAt.IsZero() {
			activity.ResetAt = resetTime(activity.Error, time.Now())
		}
	}
	return activity
}
