package state

import (
	"time"

	"github.com/autosure/autosure/state/fact"
)

// CommandID tells one sending of a command from every other.
type CommandID string

// Command records that a command took effect, and its reply.
type Command struct {
	ID   CommandID `toml:"id"`
	When time.Time `toml:"when"`
	// File is the name under which it was dropped. It is empty for the command line.
	File string `toml:"file,omitempty"`
	Verb string `toml:"verb,omitempty"`
	// Text is a message, guidance, or what was typed when it could not be carried out.
	Text  string `toml:"text,multiline,omitempty"`
	Run   ID     `toml:"run,omitempty"`
	OK    bool   `toml:"ok"`
	Reply string `toml:"reply"`
	// ReplyFacts is set with Reply, by Answer.
	ReplyFacts *fact.Fact `toml:"reply_facts,inline,omitempty"`
}

func (id CommandID) path() string {
	return "commands/" + Shard(string(id)) + "/" + Shard("/"+string(id)) + "/" + string(id) + ".toml"
}

// Command gives a command's record, or fs.ErrNotExist.
func (v View) Command(id CommandID) (Command, error) { return Load[Command](v, id.path()) }

// PutCommand writes a command's record.
func (tx *Tx) PutCommand(command Command) { Store(tx, command.ID.path(), command) }

// Watcher is what one checkout's inbox remembers. Each has its own, so a fetched journal pauses nothing.
type Watcher struct {
	// Denials counts the instructions in a row that a denial blocked.
	Denials int `toml:"denials"`
}

// Paused reports whether commands wait for a person's resume.
func (w Watcher) Paused() bool { return w.Denials >= 3 }

func watcherPath(home Home) string { return "commands/watchers/" + home.Machine + ".toml" }

// Watcher gives the record of home's inbox.
func (v View) Watcher(home Home) (Watcher, error) { return loadOrZero[Watcher](v, watcherPath(home)) }

// PutWatcher writes the record of home's inbox.
func (tx *Tx) PutWatcher(home Home, watcher Watcher) { Store(tx, watcherPath(home), watcher) }
