package registry

import (
	"slices"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// Presence is what a tree's registry says of a proposal.
type Presence int

// The presences of a proposal.
const (
	Absent     Presence = iota
	InEffect            // active, or a version that the active one upgrades
	RolledBack          // applied, and then taken back
)

// PresenceOf reads a proposal's entry in a tree, however it got there, and even if its files have been edited since.
func PresenceOf(repo *git.Repo, tree git.Hash, p state.Proposal) (Presence, error) {
	if p.AddsLine() {
		statement, err := ReadStatement(repo, tree, p.ID)
		switch {
		case err != nil || statement.Proposal != p.ID:
			return Absent, err
		case statement.Active:
			return InEffect, nil
		}
		return RolledBack, nil
	}
	entry, err := Read(repo, tree, p.Name)
	if err != nil || !slices.ContainsFunc(entry.Versions, func(v Version) bool { return v.Proposal == p.ID }) {
		return Absent, err
	}
	version, _ := entry.Current()
	for range entry.Versions { // the file can be edited, so the chain may have a cycle
		if version.Proposal == p.ID {
			return InEffect, nil
		}
		version, _ = entry.Version(version.Previous)
	}
	return RolledBack, nil
}

// Holds reports whether a proposal has been merged into a tree, even if it has been rolled back since.
func Holds(repo *git.Repo, tree git.Hash, p state.Proposal) (bool, error) {
	presence, err := PresenceOf(repo, tree, p)
	return presence != Absent, err
}
