package inbox

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

const (
	// The outbox keeps its newest replies, and any that a client may still be waiting for.
	keptReplies = 2000
	replyGrace  = 10 * time.Minute
	pruneEvery  = 500
)

// Reply is the answer to one command file.
type Reply struct {
	OK      bool   `json:"ok"`
	Message string `json:"message"`
	Run     string `json:"run"`
	// File is the id of the file that was answered, which tells a new reply from the last one of that name.
	File string `json:"file,omitempty"`
	// Kept is where a file that was not obeyed can be found, relative to the checkout.
	Kept string `json:"kept,omitempty"`
	// Facts is Message in no language, for an answer that the journal does not record.
	Facts *fact.Fact `json:"facts,omitempty"`
	// Language is that of Message.
	Language templates.Language `json:"-"`
}

// Finish writes the reply and then takes the file out of the inbox. A file that was not obeyed is
// kept in the outbox, and one that git tracks stays where it is.
func (b *Box) Finish(file File, reply Reply) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.makeFolders(); err != nil {
		return err
	}
	tracked := errors.Is(file.Refusal, errTracked)
	reply.File = file.ID
	if !tracked && (file.Refusal != nil || !reply.OK && len(file.Data) > 0) {
		if err := makeFolder(b.root, refusedDir, 0o700); err != nil {
			return err
		}
		reply.Kept = keptPath(file)
		reply.Message += "\n" + fact.Of("The file is kept as {1}", reply.Kept).In(reply.Language)
		if file.Refusal == nil {
			if err := state.WriteFile(b.path(reply.Kept), file.Data, false); err != nil {
				return fact.Error("cannot keep a copy of {1}: {2}", fact.Quoted(file.Name), err)
			}
		}
	}
	if err := b.writeReply(file.Name, reply); err != nil {
		return fact.Error("cannot write the reply to {1}: {2}", fact.Quoted(file.Name), err)
	}
	b.finished++
	if b.finished%pruneEvery == 1 {
		defer b.prune()
	}
	if tracked {
		b.stays[file.ID] = true
		return nil
	}
	if err := b.remove(file, reply.Kept); err != nil && !errors.Is(err, fs.ErrNotExist) {
		b.stays[file.ID] = true
		return fact.Error("{1} was answered but is still in {2}; remove it by hand: {3}",
			fact.Quoted(file.Name), inboxDir, err)
	}
	return nil
}

// LastReply is when any process last answered a file.
func (b *Box) LastReply() (when time.Time) {
	if info, err := os.Stat(b.path(outboxDir)); err == nil {
		when = info.ModTime()
	}
	return when
}

// keptPath is the same for the same text, so a job that repeats one mistake does not fill the disk.
func keptPath(file File) string {
	tag := file.ID[:8]
	if file.Refusal == nil {
		tag = fmt.Sprintf("%.4x", sha256.Sum256(file.Data))
	}
	return refusedDir + "/" + tag + "-" + text.Tail(file.Name, 200)
}

// remove takes out that very file. It is first moved aside and then looked at, because a newer
// file of the same name can arrive between a look and a removal.
func (b *Box) remove(file File, kept string) error {
	path := b.path(inboxDir, file.Name)
	if now, err := b.stat(file.Name); err != nil || now.stat != file.stat {
		return err
	}
	if file.Refusal != nil {
		return os.Rename(path, b.path(kept))
	}
	aside := b.path(inboxDir, ".leaving")
	if err := os.Rename(path, aside); err != nil {
		return err
	}
	var st unix.Stat_t
	if err := unix.Lstat(aside, &st); err == nil && statOf(&st) != file.stat {
		if os.Link(aside, path) != nil {
			return os.Rename(aside, b.path(inboxDir, file.ID+"-"+text.Tail(file.Name, 200)))
		}
	}
	return os.Remove(aside)
}

// replyPath cuts a name that would be too long with its ending.
func (b *Box) replyPath(name string) string {
	return b.path(outboxDir, text.Head(name, 250)+".json")
}

func (b *Box) writeReply(name string, reply Reply) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	return cmp.Or(encoder.Encode(reply), state.WriteFile(b.replyPath(name), data.Bytes(), false))
}

func (b *Box) readReply(name string) (reply Reply, err error) {
	f, err := os.OpenFile(b.replyPath(name), os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return reply, err
	}
	defer f.Close()
	err = json.NewDecoder(f).Decode(&reply)
	return reply, err
}

// prune removes the oldest replies. It is housekeeping, so what fails is left for the next time.
func (b *Box) prune() {
	entries, _ := os.ReadDir(b.path(outboxDir))
	if len(entries) <= keptReplies {
		return
	}
	var replies []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && filepath.Ext(info.Name()) == ".json" {
			replies = append(replies, info)
		}
	}
	slices.SortFunc(replies, func(x, y fs.FileInfo) int { return y.ModTime().Compare(x.ModTime()) })
	for _, info := range replies[min(keptReplies, len(replies)):] {
		_, gone := b.stat(strings.TrimSuffix(info.Name(), ".json"))
		if gone != nil && time.Since(info.ModTime()) > replyGrace {
			_ = os.Remove(b.path(outboxDir, info.Name()))
		}
	}
}
