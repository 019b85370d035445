package transcript

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	"github.com/autosure/autosure/state/fact"
)

// MaxLine is the size of the longest line that is parsed. Longer ones are skipped.
const MaxLine = 16 << 20

// Source is one conversation on disk.
type Source struct {
	Format Format
	Path   string
	// Session picks the conversation when Path is OpenClaw's database, and is empty for a file of JSON lines.
	Session string
}

// Progress says how far a Read came.
type Progress struct {
	// Next is where to go on from.
	Next Cursor
	// Skipped counts lines that were damaged, too long or of an unknown kind.
	Skipped int
	// Unfinished says that the file ends in part of a line. Next is before it, as it may still be being written.
	Unfinished bool
	// Tokens and Cost add up the model calls that were read, for Codex (no cost) and OpenClaw.
	Tokens int64
	Cost   float64
}

// Read calls visit for each entry after from, and returns at the present end of the transcript or
// with visit's first error. Calling it again with Progress.Next follows a live conversation.
func (s Source) Read(ctx context.Context, from Cursor, visit func(Entry) error) (Progress, error) {
	r := newReader(s.Format, from, visit)
	if s.Session != "" {
		err := r.readDatabase(ctx, s)
		return r.Progress, err
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return r.Progress, err
	}
	defer file.Close()
	if _, err := file.Seek(from.Offset, io.SeekStart); err != nil {
		return r.Progress, err
	}
	err = r.readLines(ctx, file)
	return r.Progress, err
}

// First gives a conversation's first entry. If it has none, that is the zero Entry, and Progress covers the whole.
func (s Source) First(ctx context.Context) (first Entry, progress Progress, err error) {
	enough := fact.Error("enough")
	progress, err = s.Read(ctx, Cursor{}, func(e Entry) error { first = e; return enough })
	if errors.Is(err, enough) {
		err = nil
	}
	return first, progress, err
}

// parser turns one line into entries, and notes in the cursor what it says about the conversation.
// It reports false for a line that it does not know.
type parser func(line []byte, at *Cursor) ([]Entry, bool)

type reader struct {
	Progress
	parse parser
	visit func(Entry) error
}

func newReader(format Format, from Cursor, visit func(Entry) error) *reader {
	r := &reader{Progress: Progress{Next: from}, visit: visit}
	switch format {
	case Claude:
		r.parse = new(claudeParser).parse
	case Codex:
		r.parse = new(codexParser).parse
	case OpenClaw:
		r.parse = new(openClawParser).parse
	}
	return r
}

func (r *reader) readLines(ctx context.Context, file io.Reader) error {
	if r.parse == nil {
		return fact.Error("transcripts can be read only for claude, codex and openclaw")
	}
	lines := bufio.NewReaderSize(file, 64<<10)
	var line []byte
	for ctx.Err() == nil {
		var size int64
		var err error
		line, size, err = readLine(lines, line[:0])
		if errors.Is(err, io.EOF) {
			r.Unfinished = len(line) > 0 && !json.Valid(line)
			if r.Unfinished || size == 0 {
				return nil
			}
		} else if err != nil {
			return fact.Error("cannot read the transcript: {1}", err)
		}
		if err := r.take(line, r.Next.Offset+size); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// readLine gives the next line, trimmed, and its size in the file. It keeps no more than MaxLine bytes.
func readLine(lines *bufio.Reader, line []byte) ([]byte, int64, error) {
	var size int64
	for {
		part, err := lines.ReadSlice('\n')
		size += int64(len(part))
		if size <= MaxLine {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), size, err
		}
	}
}

// take hands over the entries of one line and moves the cursor to next.
func (r *reader) take(line []byte, next int64) error {
	if len(line) > 0 {
		entries, known := r.parse(line, &r.Next)
		if !known {
			r.Skipped++
		}
		for _, e := range entries {
			if e.Kind == spent {
				r.Tokens, r.Cost = r.Tokens+e.Tokens, r.Cost+e.Cost
				continue
			}
			e.From = r.Next
			if err := r.visit(e); err != nil {
				return err
			}
		}
	}
	r.Next.Offset = next
	return nil
}

// decode reads as much of a JSON value as fits. The formats change often, and a field that has
// taken another type should not cost the whole line.
func decode[T any](data []byte) (T, bool) {
	var v T
	err := json.Unmarshal(data, &v)
	var mismatch *json.UnmarshalTypeError
	return v, err == nil || errors.As(err, &mismatch)
}

// stamp sets the id and time that the entries of one line share.
func stamp(entries []Entry, id, timestamp string) []Entry {
	when, _ := time.Parse(time.RFC3339Nano, timestamp) // a line without a time keeps the zero time
	for i := range entries {
		entries[i].ID, entries[i].When = id, when
	}
	return entries
}

func resetTime(epoch int64) time.Time {
	if epoch == 0 {
		return time.Time{}
	}
	return time.Unix(epoch, 0).UTC()
}
