package state

import (
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// Tx collects the commits of one append. Reading sees what it has committed so far.
type Tx struct {
	View
	edits []git.Edit
	moves []git.RefUpdate
	err   error
}

// Put writes a file, redacted, in the next commit.
func (tx *Tx) Put(name, content string) {
	tx.edits = append(tx.edits, git.Edit{Path: Folder + name, Data: []byte(redact.Text(content))})
}

// Store writes a record as TOML in the next commit. Every plain string in it is redacted; named
// string types, such as hashes and verdicts, are ours and are left alone, as is a field tagged redact:"no".
func Store[T any](tx *Tx, name string, record T) {
	data, err := toml.Marshal(redacted(reflect.ValueOf(record)).Interface())
	if err != nil {
		tx.err = fact.Error("cannot encode {1}: {2}", name, err) //fact:verbatim a path
	}
	tx.edits = append(tx.edits, git.Edit{Path: Folder + name, Data: data})
}

// Move changes another ref in the same step.
func (tx *Tx) Move(update git.RefUpdate) {
	if update.Old != update.New {
		tx.moves = append(tx.moves, update)
	}
}

// Record makes what was written so far into one commit.
func (tx *Tx) Record(event Event) error { return tx.commit(event.Message(), time.Now()) }

// commit dates even an old event's commit now, because git's walks go wrong where dates run backwards.
func (tx *Tx) commit(message string, happened time.Time) error {
	if tx.err != nil {
		return tx.err
	}
	var parents []git.Hash
	if tx.Commit == "" {
		tx.Put(formatFile, strconv.Itoa(Format)+"\n")
	} else {
		parents = []git.Hash{tx.Commit}
	}
	tree, err := tx.repo.EditTree(tx.Tree, tx.edits)
	if err != nil {
		return err
	}
	commit, err := tx.repo.WriteCommit(git.Commit{Tree: tree, Parents: parents, Message: message, Authored: happened})
	if err != nil {
		return err
	}
	tx.Commit, tx.Tree, tx.edits = commit, tree, nil
	return nil
}

// redacted gives a copy of value in which every plain string is valid UTF-8 and free of secrets.
func redacted(value reflect.Value) reflect.Value {
	clean := reflect.New(value.Type()).Elem()
	clean.Set(value)
	switch kind := value.Kind(); {
	case value.IsZero():
	case value.Type() == reflect.TypeFor[string]():
		clean.SetString(Stored(value.String()))
	case kind == reflect.Pointer:
		clean.Set(redacted(value.Elem()).Addr())
	case kind == reflect.Slice:
		clean.Set(reflect.MakeSlice(value.Type(), value.Len(), value.Len()))
		for i := range value.Len() {
			clean.Index(i).Set(redacted(value.Index(i)))
		}
	case kind == reflect.Map:
		clean.Set(reflect.MakeMap(value.Type()))
		for key, element := range value.Seq2() {
			clean.SetMapIndex(redacted(key), redacted(element))
		}
	case kind == reflect.Struct:
		for i := range value.NumField() {
			if clean.Field(i).CanSet() && value.Type().Field(i).Tag.Get("redact") != "no" {
				clean.Field(i).Set(redacted(value.Field(i)))
			}
		}
	}
	return clean
}

// Stored gives a string as a record holds it: valid UTF-8, and free of secrets. It is no longer fit to work with.
func Stored(s string) string { return redact.Text(strings.ToValidUTF8(s, "\uFFFD")) }

// Brief gives foreign text as one redacted line. Secrets go first, so that the cut cannot hide half of one.
func Brief(s string, limit int) string {
	return text.Line(redact.Text(text.Plain(text.Head(s, 8192))), limit)
}

// Opening gives the redacted start of foreign text, at most limit bytes long.
func Opening(s string, limit int) string {
	return strings.TrimSpace(text.Head(redact.Text(text.Plain(text.Head(s, limit+8192))), limit))
}

// Digest gives the redacted end of foreign text, at most limit bytes long.
func Digest(s string, limit int) string {
	return strings.TrimSpace(text.Tail(redact.Text(text.Plain(text.Tail(s, limit+8192))), limit))
}
