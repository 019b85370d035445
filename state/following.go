package state

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/autosure/autosure/state/fact"
)

// Following is how far a run has got with answering its pull request.
type Following struct {
	// On is set from `pr --follow` until a stop, the merge or the closing.
	On  bool   `toml:"on,omitempty"`
	URL string `toml:"url,omitempty" redact:"no"`
	// Exchanges counts those since the person asked. Unprompted counts the latest in a row that no comment began.
	Exchanges  int `toml:"exchanges,omitempty"`
	Unprompted int `toml:"unprompted,omitempty"`
	// Open is the exchange that has no answer yet, if there is one.
	Open Exchange `toml:"open,omitempty"`
}

// Thread names a discussion of a pull request. Empty is its main conversation.
type Thread string

// Exchange is one piece of news from a pull request, on its way through a round to its answer.
type Exchange struct {
	Message Message `toml:"message,omitempty"`
	// About names the news, for people.
	About      string     `toml:"about,omitempty"`
	AboutFacts *fact.Fact `toml:"about_facts,inline,omitempty"`
	Threads    []Thread   `toml:"threads,omitempty"`
	// Prompted says that a comment is part of it.
	Prompted bool `toml:"prompted,omitempty"`
	// Retries counts its rounds that were rejected and made again. Round is its last, once that has ended.
	Retries int `toml:"retries,omitempty"`
	Round   int `toml:"round,omitempty"`
}

// Set reports whether there is an exchange.
func (e Exchange) Set() bool { return e.Message.Command != "" }

func heardPath(id ID, key string) string {
	return fmt.Sprintf("%s/heard/%.12x", id.Dir(), sha256.Sum256([]byte(key)))
}

// Heard reports whether a comment, a failed check or a conflict of a run's pull request has had its exchange.
func (v View) Heard(id ID, key string) bool {
	_, err := v.Read(heardPath(id, key))
	return err == nil
}

// PutHeard notes which command took up a piece of news.
func (tx *Tx) PutHeard(id ID, key string, by CommandID) {
	Store(tx, heardPath(id, key), struct {
		Key     string    `toml:"key"`
		Command CommandID `toml:"command"`
	}{key, by})
}

// FollowerLock is the lock of the process that follows a run's pull request.
func (h Home) FollowerLock(id ID) ProcessLock {
	return ProcessLock{filepath.Join(h.Dir, "followers", string(id))}
}
