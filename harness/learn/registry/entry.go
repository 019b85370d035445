// Package registry says which learned skills and statements are active, as files on the user's branch.
// It works out what a proposal or a rollback changes in a tree, and moves no ref.
package registry

import (
	"slices"

	"github.com/autosure/autosure/state"
)

// Dir holds one entry per skill, and under cognition/ one per statement.
const Dir = ".autosure/registry"

// EntryPath gives the path of a skill's entry.
func EntryPath(name string) string { return Dir + "/" + name + ".toml" }

// Entry is the record of one skill.
type Entry struct {
	Name string `toml:"name"`
	// Active is the number of the published version, or 0 when there is none.
	Active int `toml:"active"`
	// Folders each hold a copy of the active package, under its name.
	Folders  []string  `toml:"folders"`
	Versions []Version `toml:"versions"`
}

// Version is one tested package.
type Version struct {
	Number int `toml:"version"`
	// Previous is the version that a rollback restores.
	Previous int `toml:"previous,omitempty"`
	// Proposal is the proposal whose cases it was tested on.
	Proposal    string `toml:"proposal"`
	Fingerprint string `toml:"fingerprint"`
	// Edited marks a version that a person changed and then validated.
	Edited bool `toml:"edited,omitempty"`
	// Hash is the Package.Hash of what was tested.
	Hash string `toml:"hash"`
	// Files maps the package's paths to git blobs, which is how a rollback finds them again.
	Files      map[string]string `toml:"files"`
	Evaluation state.Evaluation  `toml:"evaluation"`
	Shadow     state.Shadow      `toml:"shadow"`
}

// Version gives the version with that number.
func (e Entry) Version(number int) (Version, bool) {
	i := slices.IndexFunc(e.Versions, func(v Version) bool { return v.Number == number })
	if i < 0 {
		return Version{}, false
	}
	return e.Versions[i], true
}

// Current gives the active version.
func (e Entry) Current() (Version, bool) { return e.Version(e.Active) }

// Statement is the record of one applied cognition proposal.
type Statement struct {
	Proposal   string  `toml:"proposal"`
	Document   string  `toml:"document"`
	Text       string  `toml:"text"`
	Confidence float64 `toml:"confidence"`
	// Active is false after a rollback.
	Active bool `toml:"active"`
	// Added is false if the document said it already, and a rollback then leaves the document alone.
	Added bool `toml:"added"`
}
