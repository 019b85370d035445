// Package history imports what people and agents did, redacted, into a ref that stays on this
// machine, and reads it back for mining.
package history

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"
)

// Source is a kind of history.
type Source string

// The sources.
const (
	Journal  Source = "journal"
	Markdown Source = "markdown"
	Claude   Source = "claude"
	Codex    Source = "codex"
	OpenClaw Source = "openclaw"
)

// Sources lists every source.
func Sources() []Source { return []Source{Journal, Markdown, Claude, Codex, OpenClaw} }

// Kind says what a record holds.
type Kind string

// The kinds of record.
const (
	Said    Kind = "said"    // Text is a message that the person typed
	Replied Kind = "replied" // Text is the start of the agent's last words in a turn
	Used    Kind = "used"    // Text names a tool other than the shell, or is a command that only looks around
	Noted   Kind = "noted"   // Text is one item of a daily note
	Ran     Kind = "ran"     // Text is a shell command, Body its output
	Wrote   Kind = "wrote"   // Text is a path, Body the whole file
	Changed Kind = "changed" // Text is the path of a file whose new content is not known
)

// Record is one redacted fact. Paths in it are relative to the repository.
type Record struct {
	// ID is opaque and the same on every import, so it can stand in the journal as evidence.
	ID           string    `json:"id"`
	Source       Source    `json:"-"`
	Conversation string    `json:"conversation"`
	When         time.Time `json:"when"`
	// Place orders the records of a conversation that share a time.
	Place int64  `json:"place"`
	Kind  Kind   `json:"kind"`
	Text  string `json:"text"`
	// Sender tells apart the people who write to an agent, where its program does not say who the owner is.
	Sender string `json:"sender,omitempty"`
	// InGroup marks a message in a group chat, where anybody may write.
	InGroup bool `json:"in_group,omitempty"`
	// Unsigned marks a message that came by a way that programs use too.
	Unsigned bool `json:"unsigned,omitempty"`
	// Bare marks a message that has been taken out of its envelope. Earlier imports left some in theirs.
	Bare bool `json:"bare,omitempty"`
	// Unasked marks work in a turn that no person began, such as a heartbeat's.
	Unasked bool `json:"unasked,omitempty"`
	// Topic is the heading above a note, or the agent's description of a command.
	Topic string `json:"topic,omitempty"`
	// Dir is where a command ran; empty is the repository's root.
	Dir    string `json:"dir,omitempty"`
	Exit   int    `json:"exit,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Cut says that Body is only a part of the output, or that the output was not recorded.
	Cut bool `json:"cut,omitempty"`
	// Body is set while importing. After Load, ask Log.Body: bodies stay on disk until needed.
	Body string `json:"-"`

	bodies string // the stored file that holds Body
}

// Day gives the date of the record, in UTC.
func (r Record) Day() string { return day(r.When) }

// Occasion names the conversation and the day. One conversation with an assistant can last for weeks.
func (r Record) Occasion() string { return r.Conversation + r.Day() }

// Occasions gives the first record of each separate occasion among records, oldest first.
// Notes tell of the day's conversations, so they do not count beside one of them.
func Occasions(records []Record) []Record {
	var first []Record
	for _, r := range slices.SortedStableFunc(slices.Values(records), Compare) {
		seen := slices.ContainsFunc(first, func(f Record) bool { return f.Occasion() == r.Occasion() })
		retold := r.Source == Markdown &&
			slices.ContainsFunc(records, func(other Record) bool {
				return other.Source != Markdown && other.Day() == r.Day()
			})
		if !seen && !retold {
			first = append(first, r)
		}
	}
	return first
}

// Compare orders records as they happened.
func Compare(a, b Record) int {
	return cmp.Or(a.When.Compare(b.When), cmp.Compare(a.Place, b.Place), cmp.Compare(a.ID, b.ID))
}

// Digest gives a short opaque name for its parts.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}
