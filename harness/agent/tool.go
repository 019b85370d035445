package agent

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/autosure/autosure/state/text"
)

// toolInput holds the arguments that say what a tool call touches, under each CLI's name for them.
type toolInput struct {
	Command, Path, FilePath string
	SnakePath               string `json:"file_path"`
	NotebookPath            string `json:"notebook_path"`
}

func (in toolInput) call(tool string) Event {
	editors := []string{"write", "edit", "multiedit", "notebookedit", "patch", "apply_patch", "write_file", "replace"}
	return Event{
		Tool: tool, Command: in.Command, Path: cmp.Or(in.SnakePath, in.FilePath, in.NotebookPath, in.Path),
		Edits: slices.Contains(editors, strings.ToLower(tool)),
	}
}

// prose is text that arrives either as a string or as a list of blocks.
type prose string

func (p *prose) UnmarshalJSON(data []byte) error {
	var plain string
	if json.Unmarshal(data, &plain) == nil {
		*p = prose(plain)
		return nil
	}
	var blocks []struct{ Text string }
	_ = json.Unmarshal(data, &blocks) // any other shape has no text
	var texts []string
	for _, block := range blocks {
		texts = append(texts, block.Text)
	}
	*p = prose(strings.Join(texts, "\n"))
	return nil
}

// bounded shortens what describes a call, and lets go of the rest.
func (e Event) bounded() Event {
	short := func(s string) string { return strings.Clone(text.Head(s, maxTail)) }
	e.Tool, e.Command, e.Path = short(e.Tool), short(e.Command), short(e.Path)
	return e
}

// toolStarted reports a call once, however often the CLI mentions it.
func (a *attempt) toolStarted(id string, call Event) {
	if _, open := a.calls[id]; open || len(id) > maxTail {
		return
	}
	a.flush()
	call = call.bounded()
	call.Kind, call.Path = ToolStart, strings.TrimPrefix(call.Path, a.Dir+"/")
	if len(a.calls) >= maxOpenCalls {
		clear(a.calls)
	}
	a.calls[id], a.out.SawOutput = call, true
	a.out.Tools = append(a.out.Tools[max(0, len(a.out.Tools)+1-maxTools):], text.Line(call.Operation(), 200))
	a.emit(call)
}

func (a *attempt) toolEnded(id string, failed bool, output string) {
	a.closeCall(id, ToolEnd, failed, strings.Clone(text.Tail(output, maxTail)))
}

// toolReturned ends a call whose exit code the CLI does not report. The one sign that a command
// failed is then a last line in the voice of the shell or of one of its programs, as in "cp: ...".
func (a *attempt) toolReturned(id, output string) {
	const terminalWidth = 80 // where Gemini CLI wraps a command's output, even inside a word
	var unwrapped strings.Builder
	for line := range strings.Lines(text.Tail(output, maxTail)) {
		if utf8.RuneCountInString(line) == terminalWidth+1 {
			line = strings.TrimSuffix(line, "\n")
		}
		unwrapped.WriteString(line)
	}
	words := strings.Fields(a.calls[id].Command)
	speaker, _, found := strings.Cut(lastLines(unwrapped.String(), 1), ": ")
	complained := found && len(words) > 0 && slices.Contains(append(words, "bash", "sh", "zsh"), path.Base(speaker))
	a.toolEnded(id, complained, unwrapped.String())
}

func (a *attempt) toolDenied(id, reason string) {
	a.closeCall(id, Denied, true, text.Head(reason, maxTail))
}

// closeCall reports the end of a call once, although some CLIs report a denial twice.
func (a *attempt) closeCall(id string, kind Kind, failed bool, output string) {
	call, open := a.calls[id]
	if !open {
		return
	}
	delete(a.calls, id)
	call.Kind, call.Failed, call.Text = kind, failed, output
	a.edited = a.edited || call.Edits && !failed
	a.emit(call)
}
