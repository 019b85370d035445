package state

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// ID names a run. It is safe as a file name and in a ref.
type ID string

const maxIDBytes = 100

// ParseID reads an id as a person types it. Letter case does not count, as on many file systems.
func ParseID(typed string) (ID, error) {
	id := strings.TrimSpace(text.Fold(typed))
	odd := strings.ContainsFunc(id, func(r rune) bool { return !wordy(r) && !strings.ContainsRune("-_.", r) })
	badRef := strings.Trim(id, "-.") != id || strings.Contains(id, "..") || strings.HasSuffix(id, ".lock")
	if id == "" || odd || badRef || len(id) > maxIDBytes || len(redact.Find(typed)) > 0 {
		return "", fault.Usage("{1} cannot be a run's id; use up to {2} letters, digits and inner hyphens, "+
			"like faster-parser", fact.Quoted(Brief(typed, 60)), maxIDBytes)
	}
	return ID(id), nil
}

// IDFor makes an id from the first words of a goal.
func IDFor(goal string) ID {
	var id []rune
	for i, word := range strings.FieldsFunc(text.Fold(Brief(goal, 200)), func(r rune) bool { return !wordy(r) }) {
		if i > 0 && (i == 5 || len(id)+len(word) >= 32) {
			break
		}
		id = append(id, []rune("-"+word)...)
	}
	return ID(cmp.Or(strings.Trim(text.Head(string(id), 48), "-"), "run"))
}

func wordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// Branch is the name of the run's kept work: the base, then one commit per kept round.
// Git resolves it whether or not the run is private, and on a remote it is always a branch.
func (id ID) Branch() string { return "autosure/run/" + string(id) }

// AttemptsBranch is likewise the name of every attempt, each rejected one followed by its revert.
func (id ID) AttemptsBranch() string { return "autosure/attempts/" + string(id) }

// RemoteRef is the full name of Branch on a remote. Run.Ref gives the one in this repository.
func (id ID) RemoteRef() string { return "refs/heads/" + id.Branch() }

// RemoteAttemptsRef is the full name of AttemptsBranch on a remote.
func (id ID) RemoteAttemptsRef() string { return "refs/heads/" + id.AttemptsBranch() }

// Refs lists every ref that a run of this id may keep its work or attempts under.
func (id ID) Refs() []string {
	public, private := Run{ID: id}, Run{ID: id, Private: true}
	return []string{public.AttemptsRef(), public.Ref(), private.AttemptsRef(), private.Ref()}
}

// Ref is the full name of the run's kept work.
func (r Run) Ref() string { return refPrefix(r.Private) + r.ID.Branch() }

// AttemptsRef is the full name of the run's attempts.
func (r Run) AttemptsRef() string { return refPrefix(r.Private) + r.ID.AttemptsBranch() }

func refPrefix(private bool) string {
	if private {
		return "refs/"
	}
	return "refs/heads/"
}

// ShortRef gives one of a run's refs as a person types it.
func ShortRef(ref string) string {
	return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/"), "heads/")
}

// HeldRefs is the prefix of the refs that keep attempts safe while they are judged.
func (id ID) HeldRefs() string { return "refs/autosure/held/" + string(id) + "/" }

// Dir is the run's folder in the journal.
func (id ID) Dir() string { return "runs/" + Shard(string(id)) + "/" + string(id) }
