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
	maxReply   = 600
	maxCommand = 8 << 10
	maxOutput  = 4 << 10
	maxFile    = 16 << 10
)

const (
	// OwnPrompt is the first line of every prompt that autosure writes.
	OwnPrompt = "[autosure]"
	// maxOpenCalls bounds the calls that wait for their result.
	maxOpenCalls = 64
)

// conversation turns the entries of one transcript into records.
type conversation struct {
	*importer
	file file
	mark bookmark
	// root is the checkout, and dir the folder in which the conversation began.
	root, dir string
	open      []transcript.Entry
	// reply is the agent's latest text, which is kept if the turn ends on it.
	reply transcript.Entry
	// message is a person's, which waits for the next entry in case that names its sender.
	message  transcript.Entry
	reported int64
}

func (im *importer) readTranscript(ctx context.Context, f file) (bookmark, error) {
	// The first entry says whose conversation this is, and whether the file is still the one bookmarked.
	first, progress, err := f.First(ctx)
	if first.Kind == 0 {
		im.count(progress)
		return bookmark{}, err
	}
	if first.From.DirUnsure && im.Memory == "" {
		first.From.Dir = cmp.Or(im.workspaceOf(ctx, f), first.From.Dir)
	}
	root, ours := im.checkouts.rootOf(first.From.Dir)
	if f.source == OpenClaw && ours && im.Memory == "" {
		ours = im.isOurAgent(root, first.From.Dir)
	}
	if !ours && im.Memory == "" {
		return bookmark{}, nil
	}
	if !ours {
		root = first.From.Dir
	}
	c := &conversation{importer: im, file: f, mark: im.bookmark(im.key(f)), root: root, dir: first.From.Dir}
	from := first.From
	from.Offset = c.mark.Offset
	name := Digest(first.From.Conversation, first.ID, first.When.String(), first.Text)
	if name != c.mark.First || f.End <= c.mark.End {
		c.mark, from = bookmark{First: name}, transcript.Cursor{}
	}
	progress, err = f.Read(ctx, from, c.take)
	im.count(progress)
	if err == nil {
		err = c.keepWaiting(transcript.Entry{})
	}
	if err == nil && len(c.open) == 0 {
		err = c.keepReply()
	}
	c.mark.Offset = progress.Next.Offset
	if len(c.open) > 0 {
		c.mark.Offset = c.open[0].From.Offset // its result may yet come
	}
	return c.mark, err
}

func (im *importer) count(p transcript.Progress) {
	im.Skipped += p.Skipped
	if p.Unfinished {
		im.Skipped++
	}
}

func (c *conversation) take(e transcript.Entry) error {
	at := c.file.weight(e.From.Offset)
	if at-c.reported > 1<<20 {
		c.reported = at
		c.report(at)
	}
	if e.From.DirUnsure {
		e.From.Dir = c.dir
	}
	if err := c.keepWaiting(e); err != nil {
		return err
	}
	switch e.Kind {
	case transcript.Person:
		c.message = e
		return c.keepReply()
	case transcript.Peer:
		err := c.keepReply()
		c.mark.Asked = false
		return errors.Join(err, c.keep(e, func(r *Record) bool { r.Kind = peerWrote; return true }))
	case transcript.AgentText:
		c.reply = e
	case transcript.ToolCall:
		c.open, c.reply = append(c.open[max(0, len(c.open)-maxOpenCalls):], e), transcript.Entry{}
	case transcript.ToolResult:
		if e.Typed != "" {
			return errors.Join(c.finish(e), c.keepMessage(e, e.Typed))
		}
		return c.finish(e)
	case transcript.TurnEnded, transcript.TurnFailed, transcript.TurnInterrupted:
		err := c.keepReply()
		c.open, c.mark.Asked = nil, false
		return err
	}
	return nil
}

// keepWaiting records the message that waits, now that the entry after it is known.
func (c *conversation) keepWaiting(next transcript.Entry) error {
	message := c.message
	c.message = transcript.Entry{}
	if message.Kind != transcript.Person {
		return nil
	}
	if next.Kind == transcript.Envelope && message.Unsigned {
		message.Sender, message.Unsigned = next.Sender, false
	}
	return c.keepMessage(message, message.Text)
}

func (c *conversation) keepMessage(e transcript.Entry, message string) error {
	c.mark.Asked = !isOwnPrompt(message)
	if c.file.source == Codex {
		message = unexpanded(message, c.templates)
	}
	return c.keep(e, func(r *Record) bool {
		r.Kind, r.Text, r.Unsigned = Said, cleanMessage(withoutRoot(message, c.root, "")), e.Unsigned
		r.Sender, r.InGroup, r.Bare = senderKey(e.From.Dir, e.Sender), e.Sender.InGroup, true
		return c.mark.Asked
	})
}

func (c *conversation) keepReply() error {
	reply := c.reply
	c.reply = transcript.Entry{}
	if reply.Text == "" || !c.mark.Asked {
		return nil
	}
	return c.keep(reply, func(r *Record) bool {
		r.Kind, r.Text = Replied, cleanReply(withoutRoot(reply.Text, c.root, ""))
		return true
	})
}

// isOwnPrompt allows for what a CLI puts before a message, such as the time.
func isOwnPrompt(message string) bool {
	return strings.HasPrefix(message, OwnPrompt) || strings.Contains(message, OwnPrompt+"\n")
}

func cleanMessage(message string) string { return cleanStart(message, maxMessage) }
func cleanReply(reply string) string     { return cleanStart(strings.TrimSpace(reply), maxReply) }

func cleanStart(s string, limit int) string {
	// The margin lets redaction see the whole of a secret that the final cut would split.
	return text.Head(redact.Learn(text.Plain(text.Head(s, limit+maxMessage))), limit)
}

// finish records a call once its result is known.
func (c *conversation) finish(result transcript.Entry) error {
	call := result
	call.Text = ""
	i := slices.IndexFunc(c.open, func(e transcript.Entry) bool { return e.Call == result.Call })
	if i >= 0 && !result.Running {
		call = c.open[i]
		c.open = slices.Delete(c.open, i, i+1)
	}
	if call.Tool.Command != "" {
		return c.keep(call, func(r *Record) bool { return c.command(r, call, result) })
	}
	if len(call.Tool.Edits) == 0 && call.Tool.Name != "" && c.mark.Asked {
		return c.keep(call, func(r *Record) bool {
			r.Kind, r.Text = Used, text.Line(call.Tool.Name, 80)
			if call.Tool.Skill != "" {
				r.Text = "the skill /" + cleanStart(call.Tool.Skill, 80) //fact:verbatim history, for a model to read
			}
			return result.Exit == 0
		})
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
	r.Unasked = !c.mark.Asked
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
	if r.Unsigned {
		origin += "unsigned" // an earlier import may have stored it without that mark
	}
	r.ID = Digest(origin, r.Text)
	return c.add(r, shard)
}

// command keeps no output of a command that only looks around, which is the most likely to be private.
func (c *conversation) command(r *Record, call, result transcript.Entry) bool {
	dir := c.inRoot(call.From.Dir, call.Tool.Dir)
	command := portable(call.Tool.Command, c.root, dir)
	if !isWork(command) {
		r.Kind, r.Text = Used, cleanStart(command, maxReply)
		return !r.Unasked && len(command) <= maxCommand
	}
	output := result.Text
	r.Cut = len(output) > maxOutput
	if r.Cut {
		output = output[:strings.LastIndexByte(output[:maxOutput], '\n')+1]
	}
	r.Cut = r.Cut || strings.Contains(output, " truncated") || strings.HasPrefix(output, "<persisted-output>")
	r.Kind, r.Text, r.Exit = Ran, redact.Learn(command), result.Exit
	r.Body, r.Topic = redact.History(withoutRoot(text.Plain(output), c.root, "")),
		text.Line(cleanMessage(call.Text), 120)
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
