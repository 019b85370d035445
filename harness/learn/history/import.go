package history

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/agent/transcript"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// bookmark says how far one file has been imported. It holds no path.
type bookmark struct {
	End      int64     `json:"end"`
	Modified time.Time `json:"modified"`
	// Offset is where to go on, provided that the file still opens with the entry named First.
	Offset int64  `json:"offset,omitempty"`
	First  string `json:"first,omitempty"`
	// Asked says that Offset lies in a turn that a person began.
	Asked bool `json:"asked,omitempty"`
	// Passed is the time of the newest record that was too old. A window that reaches it needs the file again.
	Passed time.Time `json:"passed,omitzero"`
}

func (b bookmark) equal(other bookmark) bool {
	return b.End == other.End && b.Modified.Equal(other.Modified) && b.Passed.Equal(other.Passed)
}

// file is a transcript or, with Source Markdown, a file of notes.
type file struct {
	transcript.Listed
	source Source
}

// eventBytes is the weight, in the progress bar, of one event of a database.
const eventBytes = 1024

func (f file) weight(offset int64) int64 {
	if f.Session != "" {
		return offset * eventBytes
	}
	return offset
}

type importer struct {
	Options
	Result
	out         *writer
	checkouts   checkouts
	templates   []template
	workspaces  map[string]string // by the folder of an OpenClaw agent's conversations
	marks       map[string]bookmark
	done, total int64
}

// Import adds what is new in the chosen sources to Ref. Importing twice adds nothing.
func Import(ctx context.Context, repo *git.Repo, opts Options) (Result, error) {
	if err := opts.validate(); err != nil {
		return Result{}, err
	}
	for attempt := 1; ; attempt++ {
		result, err := importOnce(ctx, repo, opts)
		// Another import finished first. Going again finds little left to do.
		if !errors.Is(err, git.ErrRefMoved) || attempt == 5 {
			return result, err
		}
	}
}

func importOnce(ctx context.Context, repo *git.Repo, opts Options) (Result, error) {
	s, err := openStore(repo)
	if err != nil {
		return Result{}, err
	}
	im := &importer{Options: opts, out: newWriter(s), checkouts: findCheckouts(repo), marks: map[string]bookmark{}}
	im.templates, im.workspaces = loadTemplates(repo.Root), map[string]string{}
	marks, err := readJSON[map[string]bookmark](s, bookmarksFile)
	if err != nil {
		return Result{}, err
	}
	maps.Copy(im.marks, marks)
	files, err := im.locate(ctx, repo.Root)
	if err != nil {
		return Result{}, err
	}
	files = slices.DeleteFunc(files, im.isCurrent)
	if err := im.readFiles(ctx, files); err != nil {
		return Result{}, err
	}
	if slices.Contains(opts.Sources, Journal) || len(opts.Sources) == 0 && opts.Memory == "" {
		if err := im.readJournal(repo); err != nil {
			return Result{}, err
		}
	}
	im.Imported = im.out.added
	if im.Imported == 0 && maps.EqualFunc(marks, im.marks, bookmark.equal) {
		return im.Result, nil
	}
	return im.Result, im.out.commit(im.marks)
}

// readerVersion changes when more is taken from a file, so that each is read again once.
const readerVersion = "3"

// key names a file's bookmark. A file named outright is read even if it was passed over as another project's.
func (im *importer) key(f file) string {
	return Digest(readerVersion, string(f.source), f.Path, f.Session, fmt.Sprint(im.Memory != ""), im.Documents)
}

func (im *importer) wants(when time.Time) bool { return !when.Before(im.Since) }

// bookmark gives a bookmark, or none if the window has grown past it.
func (im *importer) bookmark(key string) bookmark {
	mark := im.marks[key]
	if mark.Passed.IsZero() || !im.wants(mark.Passed) {
		return mark
	}
	return bookmark{}
}

// isCurrent reports whether a file has nothing to add, without opening it.
func (im *importer) isCurrent(f file) bool {
	mark := im.bookmark(im.key(f))
	// All conversations of a database share its time, so only their length tells.
	unchanged := mark.End == f.End && (mark.Modified.Equal(f.Modified) || f.Session != "")
	if !im.wants(f.Modified) || unchanged && !mark.Passed.IsZero() {
		im.Older++
		return true
	}
	return unchanged
}

func (im *importer) readFiles(ctx context.Context, files []file) error {
	for _, f := range files {
		im.total += f.weight(f.End)
	}
	for _, f := range files {
		read := im.readTranscript
		if f.source == Markdown {
			read = im.readNotes
		}
		mark, err := read(ctx, f)
		var failed storeError
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.As(err, &failed):
			return fact.Error("cannot store the imported history: {1}", failed.error)
		case err != nil:
			im.warn(err)
		default:
			mark.End, mark.Modified = f.End, f.Modified
			im.marks[im.key(f)] = mark
			if !mark.Passed.IsZero() {
				im.Older++
			}
		}
		im.done += f.weight(f.End)
		im.report(0)
	}
	return nil
}

// storeError ends an import, where a file that cannot be read only earns a warning.
type storeError struct{ error }

func (im *importer) add(r Record, day string) error {
	if err := im.out.add(r, day); err != nil {
		return storeError{err}
	}
	return nil
}

// inWindow reports whether a record is recent enough, and notes in mark if it is not.
func (im *importer) inWindow(when time.Time, mark *bookmark) bool {
	if !im.wants(when) && when.After(mark.Passed) {
		mark.Passed = when
	}
	return im.wants(when)
}

func (im *importer) warn(err error) {
	if err != nil {
		im.Warnings = append(im.Warnings, fact.OfError(err))
	}
}

func (im *importer) report(inFile int64) {
	if im.Progress != nil {
		im.Progress(min(im.done+inFile, im.total), im.total)
	}
}
