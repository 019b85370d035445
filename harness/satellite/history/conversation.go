package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/agent/transcript"
	"github.com/autosure/autosure/state/fspath"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// What one record may hold, in bytes. A longer message or output is cut; a longer command or file is not kept.
const (
	maxMessage = 4 << 10
	maxCommand = 8 << 10
	maxOutput  = 4 << 10
	maxFile    = 16 << 10
)

const (
	// ownPrompt is the first line of every prompt that autosure writes.
	ownPrompt = "[autosure]"
	// maxOpenCalls bounds the calls that wait for their result.
	maxOpenCalls = 64
)

// conversation turns the entries of one transcript into records.
type conversation struct {
	*importer
	file     file
	mark     bookmark
	root     string
	open     []transcript.Entry
	reported int64
}

func (im *importer) readTranscript(ctx context.Context, f file) (bookmark, error) {
	// The first entry says whose conversation this is, and whether the file is still the one bookmarked.
	var first transcript.Entry
	enough := errors.New("enough")
	progress, err := f.Read(ctx, transcript.Cursor{}, func(e transcript.Entry) error { first = e; return enough })
	if !errors.Is(err, enough) {
		im.count(progress)
		return bookmark{}, err
	}
	root, ours := im.checkouts.rootOf(first.From.Dir)
	if !ours && im.Memory == "" {
		return bookmark{}, nil
	}
	if !ours {
		root = first.From.Dir
	}
	c := &conversation{importer: im, file: f, mark: im.bookmark(im.key(f)), root: root}
	from := first.From
	from.Offset = c.mark.Offset
	if name := Digest(first.From.Conversation, first.ID, first.When.String(), first.Text); name != c.mark.First || f.End <= c.mark.End {
		c.mark, from = bookmark{First: name}, transcript.Cursor{}
	}
	progress, err = f.Read(ctx, from, c.take)
	im.count(progress)
	if c.mark.Offset = progress.Next.Offset; len(c.open) > 0 {
		c.mark.Offset = c.open[0].From.Offset // its result may yet come
	}
	return c.mark, err
}

func (im *importer) count(p transcript.Progress) {
	if im.Skipped += p.Skipped; p.Unfinished {
		im.Skipped++
	}
}

func (c *conversation) take(e transcript.Entry) error {
	if at := c.file.weight(e.From.Offset); at-c.reported > 1<<20 {
		c.reported = at
		c.report(at)
	}
	switch e.Kind {
	case transcript.Person:
		if isOwnPrompt(e.Text) {
			return nil
		}
		return c.keep(e, func(r *Record) bool {
			r.Kind, r.Text = Said, cleanMessage(withoutRoot(e.Text, c.root, ""))
			return true
		})
	case transcript.ToolCall:
		c.open = append(c.open[max(0, len(c.open)-maxOpenCalls):], e)
	case transcript.ToolResult:
		return c.finish(e)
	case transcript.TurnEnded, transcript.TurnFailed, transcript.TurnInterrupted:
		c.open = nil
	}
	return nil
}

// isOwnPrompt allows for what a CLI puts before a message, such as the time.
func isOwnPrompt(message string) bool {
	return strings.HasPrefix(message, ownPrompt) || strings.Contains(message, ownPrompt+"\n")
}

func cleanMessage(message string) string {
	// The margin lets redaction see the whole of a secret that the final cut would split.
	return text.Head(redact.History(text.Plain(text.Head(message, 2*maxMessage))), maxMessage)
}

// finish records a call once its result is known.
func (c *conversation) finish(result transcript.Entry) error {
	call := result
	call.Text = ""
	if i := slices.IndexFunc(c.open, func(e transcript.Entry) bool { return e.Call == result.Call }); i >= 0 && !result.Running {
		call = c.open[i]
		c.open = slices.Delete(c.open, i, i+1)
	}
	if call.Tool.Command != "" {
		return c.keep(call, func(r *Record) bool { return c.command(r, call, result) })
	}
	for _, edit := range call.Tool.Edits {
		if err := c.keep(call, func(r *Record) bool { return result.Exit == 0 && c.edit(r, call, edit) }); err != nil {
			return err
		}
	}
	return nil
}

// keep stores the record that fill makes of an entry, if the entry is recent and fill wants it.
func (c *conversation) keep(e transcript.Entry, fill func(*Record) bool) error {
	r := Record{Source: c.file.source, When: e.When.UTC(), Place: e.From.Offset, Commit: e.From.Commit}
	r.Conversation = Digest(cmp.Or(e.From.Conversation, c.file.Path))
	// A forked conversation starts with a copy of its parent, which must not count as a second time.
	// The copy keeps its ids and times.
	origin, shard := e.ID+e.Call+e.When.String(), day(e.When)
	if len(e.ID) < 32 || e.When.IsZero() {
		origin += fmt.Sprint(r.Conversation, r.Place)
	}
	if e.When.IsZero() {
		r.When, shard = c.file.Modified.UTC(), undated
	}
	if !c.inWindow(r.When, &c.mark) || !fill(&r) {
		return nil
	}
	r.ID = Digest(origin, r.Text)
	return c.add(r, shard)
}

// command leaves out commands that only look around: they teach nothing, and their output is the
// most likely to be private.
func (c *conversation) command(r *Record, call, result transcript.Entry) bool {
	dir := c.inRoot(call.From.Dir, call.Tool.Dir)
	command := portable(call.Tool.Command, c.root, dir)
	if !isWork(command) {
		return false
	}
	output := result.Text
	if r.Cut = len(output) > maxOutput; r.Cut {
		output = output[:strings.LastIndexByte(output[:maxOutput], '\n')+1]
	}
	r.Cut = r.Cut || strings.Contains(output, " truncated") || strings.HasPrefix(output, "<persisted-output>")
	r.Kind, r.Text, r.Exit = Ran, redact.History(command), result.Exit
	r.Body, r.Topic = redact.History(withoutRoot(text.Plain(output), c.root, "")), text.Line(cleanMessage(call.Text), 120)
	if dir != "." {
		r.Dir = redact.History(dir)
	}
	return true
}

func (c *conversation) edit(r *Record, call transcript.Entry, edit transcript.Edit) bool {
	name := c.inRoot(call.From.Dir, edit.Path)
	r.Kind, r.Text = Changed, redact.History(name)
	if edit.Whole && len(edit.Content) <= maxFile && !strings.HasPrefix(filepath.Base(name), ".env") {
		r.Kind, r.Body = Wrote, redact.History(edit.Content)
	}
	return filepath.IsLocal(name) && name != "." && !slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}

// inRoot gives a path, which may be relative to dir, as one from the checkout's root. Outside the
// checkout it stays absolute.
func (c *conversation) inRoot(dir, name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	if rel, ok := fspath.Rel(name, c.root); ok {
		return rel
	}
	return filepath.Clean(name)
}
