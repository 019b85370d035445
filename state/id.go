package state

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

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
	if id == "" || odd || len(id) > maxIDBytes || strings.Trim(id, "-.") != id || strings.Contains(id, "..") || strings.HasSuffix(id, ".lock") || redact.Text(typed) != typed {
		return "", fault.Usage(fmt.Sprintf("%q cannot be a run's id; use up to %d letters, digits and inner hyphens, like faster-parser", Brief(typed, 60), maxIDBytes))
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

// Branch holds the base, then one commit per kept round.
func (id ID) Branch() string { return "autosure/run/" + string(id) }

// Ref is the full name of Branch.
func (id ID) Ref() string { return "refs/heads/" + id.Branch() }

// AttemptsRef holds every attempt, each rejected one followed by its revert.
func (id ID) AttemptsRef() string { return "refs/heads/autosure/attempts/" + string(id) }

// HeldRefs is the prefix of the refs that keep attempts safe while they are judged.
func (id ID) HeldRefs() string { return "refs/autosure/held/" + string(id) + "/" }

// Dir is the run's folder in the journal.
func (id ID) Dir() string { return "runs/" + Shard(string(id)) + "/" + string(id) }
