package transcript

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/shell"
)

type codexLine struct {
	Type, Timestamp string
	Payload         codexPayload
}

type codexPayload struct {
	Type, ID, Cwd, Role, Name, Arguments, Input string
	CallID                                      string `json:"call_id"`
	Content, Output                             content
	Source                                      json.RawMessage
	Originator                                  string
	ThreadSource                                string `json:"thread_source"`
	Added                                       struct {
		Blocks []struct{ Provenance struct{ Type string } } `json:"content_item_metadata"`
	} `json:"internal_chat_message_metadata_passthrough"`
	Git struct {
		Commit string `json:"commit_hash"`
	}
	Item  codexItem
	Usage struct {
		Total int64 `json:"total_tokens"`
	}
	Error struct {
		Message string
		Info    json.RawMessage `json:"codex_error_info"`
	}
	Limits struct{ Primary, Secondary codexLimit } `json:"rate_limits"`
}

type codexLimit struct {
	Used     float64 `json:"used_percent"`
	ResetsAt int64   `json:"resets_at"`
}

// codexItem is a finished command or patch, as newer versions record it beside the model's call.
type codexItem struct {
	Type, ID, Cwd, Status string
	Command               []string
	Output                string `json:"aggregated_output"`
	Exit                  int    `json:"exit_code"`
	Changes               map[string]struct{ Type, Content string }
}

type codexParser struct {
	answered []string // the latest calls whose result came as an item
	resetAt  time.Time
}

func (c *codexParser) parse(data []byte, at *Cursor) ([]Entry, bool) {
	line, ok := decode[codexLine](data)
	if !ok {
		return nil, false
	}
	p := line.Payload
	var entries []Entry
	switch line.Type {
	case "session_meta":
		// A fork goes on with a copy of its parent, which has the parent's own line of this type.
		if at.Conversation == "" {
			at.Conversation, at.Delegated, at.Headless = p.ID, p.isDelegated(), p.isHeadless()
		}
		at.Dir, at.Commit = p.Cwd, p.Git.Commit
	case "turn_context":
		at.Dir = cmp.Or(p.Cwd, at.Dir)
	case "response_item":
		entries = c.response(p, *at)
	case "event_msg":
		entries = c.event(p)
	case "token_usage_record":
		entries = []Entry{{Kind: spent, Tokens: p.Usage.Total}}
	case "compacted", "world_state":
	default:
		return nil, false
	}
	return stamp(entries, cmp.Or(p.ID, p.CallID, p.Item.ID), line.Timestamp), true
}

// isDelegated reports a conversation that Codex started itself: a subagent's, a review, or work on its memory.
func (p codexPayload) isDelegated() bool {
	source, _ := decode[struct{ Subagent, Internal json.RawMessage }](p.Source)
	return source.Subagent != nil || source.Internal != nil
}

// isHeadless reports a conversation that `codex exec`, the SDK, a timer or another maker's program started.
// Every client of the app server has the source "vscode", so there the client's name tells.
func (p codexPayload) isHeadless() bool {
	source, _ := decode[string](p.Source)
	ownClient := slices.Contains([]string{"codex-tui", "codex_cli_rs", "codex_vscode", "Codex Desktop"}, p.Originator)
	interactive := source == "" || source == "cli" || source == "vscode" && ownClient
	return !interactive || cmp.Or(p.ThreadSource, "user") != "user"
}

// fromUser gives the blocks of a message in the user's role, without those that newer versions mark as their own.
func (p codexPayload) fromUser() content {
	if len(p.Added.Blocks) != len(p.Content) {
		return p.Content
	}
	var blocks content
	for i, b := range p.Content {
		if cmp.Or(p.Added.Blocks[i].Provenance.Type, "user") == "user" {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func (c *codexParser) response(p codexPayload, at Cursor) []Entry {
	switch p.Type {
	case "message":
		if p.Role == "assistant" {
			return p.Content.agentEntries()
		}
		if p.Role == "user" && !at.Delegated {
			return unsignedIf(at.Headless, p.fromUser().codexTyped())
		}
	case "function_call", "custom_tool_call":
		return []Entry{{Kind: ToolCall, Call: p.CallID, Tool: p.tool()}}
	case "function_call_output", "custom_tool_call_output":
		if !slices.Contains(c.answered, p.CallID) {
			return []Entry{codexResult(p.CallID, p.Output.text())}
		}
	}
	return nil
}

// codexTyped gives what a person typed. Codex's editor extension puts the open files before it.
func (c content) codexTyped() []Entry {
	typed := slices.Clone(c)
	for i, b := range typed {
		if _, request, found := strings.Cut(b.Text, "## My request for Codex:"); found {
			typed[i].Text = request
		}
	}
	return typed.personEntries("# AGENTS.md instructions", "Warning: ", "Another language model started",
		"Generate a file named AGENTS.md", "PLEASE IMPLEMENT THIS PLAN:")
}

func (c *codexParser) event(p codexPayload) []Entry {
	switch p.Type {
	case "item_completed":
		if p.Item.Type == "CommandExecution" || p.Item.Type == "FileChange" {
			c.answered = append(c.answered[max(0, len(c.answered)-63):], p.Item.ID)
			return []Entry{p.Item.result()}
		}
	case "token_count":
		c.resetAt = time.Time{}
		for _, limit := range []codexLimit{p.Limits.Primary, p.Limits.Secondary} {
			if limit.Used >= 100 {
				c.resetAt = resetTime(limit.ResetsAt)
			}
		}
	case "turn_aborted":
		return []Entry{{Kind: TurnInterrupted}}
	case "task_complete":
		if p.Error.Message == "" {
			return []Entry{{Kind: TurnEnded}}
		}
		e := Entry{Kind: TurnFailed, Text: p.Error.Message, ResetAt: c.resetAt}
		// The cause is a name, or an object with that name as its only key.
		e.Code, _ = decode[string](p.Error.Info)
		causes, _ := decode[map[string]map[string]int](p.Error.Info)
		for code, details := range causes {
			e.Code, e.Status = code, details["http_status_code"]
		}
		return []Entry{e}
	}
	return nil
}

func (p codexPayload) tool() Tool {
	args, _ := decode[struct {
		Cmd, Workdir, Input string
		Command             json.RawMessage
	}]([]byte(p.Arguments))
	line, _ := decode[string](args.Command)
	argv, _ := decode[[]string](args.Command)
	command := cmp.Or(args.Cmd, line, commandLine(argv))
	if p.Name == "apply_patch" || strings.HasPrefix(command, "apply_patch") {
		return Tool{Name: "apply_patch", Edits: patchEdits(cmp.Or(p.Input, args.Input, command))}
	}
	return Tool{Name: p.Name, Command: command, Dir: args.Workdir}
}

// commandLine gives the script of `bash -lc SCRIPT`, or else the arguments quoted for a shell.
func commandLine(argv []string) string {
	script, ok := shell.Call(argv).Script()
	if ok && len(argv) == 3 {
		return script
	}
	return shell.Join(argv)
}

func patchEdits(patch string) []Edit {
	var edits []Edit
	for _, section := range strings.Split(patch, "\n*** ") {
		header, body, _ := strings.Cut(section, "\n")
		action, path, found := strings.Cut(header, " File: ")
		if !found {
			continue
		}
		edit := Edit{Path: path, Whole: action == "Add"}
		if edit.Whole && body != "" {
			edit.Content = strings.ReplaceAll("\n"+body, "\n+", "\n")[1:] + "\n"
		}
		edits = append(edits, edit)
	}
	return edits
}

func (i codexItem) result() Entry {
	e := Entry{Kind: ToolResult, Call: i.ID, Text: i.Output, Exit: i.Exit}
	if e.Exit == 0 && cmp.Or(i.Status, "completed") != "completed" {
		e.Exit = 1
	}
	e.Tool = Tool{Name: "exec_command", Command: commandLine(i.Command), Dir: i.Cwd}
	dir, err := url.Parse(i.Cwd)
	if err == nil && dir.Scheme == "file" {
		e.Tool.Dir = dir.Path
	}
	for _, path := range slices.Sorted(maps.Keys(i.Changes)) {
		e.Tool.Name = "apply_patch"
		e.Tool.Edits = append(e.Tool.Edits,
			Edit{Path: path, Content: i.Changes[path].Content, Whole: i.Changes[path].Type == "add"})
	}
	return e
}

// codexResult reads the text that the model was given: a header with the exit status and then the
// output, or in older versions a JSON object.
func codexResult(call, text string) Entry {
	e := Entry{Kind: ToolResult, Call: call, Text: text}
	old, _ := decode[struct {
		Output   string
		Metadata map[string]float64
	}]([]byte(text))
	if code, ok := old.Metadata["exit_code"]; ok {
		e.Text, e.Exit = old.Output, int(code)
		return e
	}
	header, output, found := strings.Cut(text, "Output:\n")
	if !found {
		if strings.Contains(text, "rejected") || strings.Contains(text, "failed") ||
			strings.HasPrefix(text, "aborted") {
			e.Exit = 1
		}
		return e
	}
	e.Text, e.Running = output, strings.Contains(header, "Process running")
	exited, _ := numberAfter(header, "Process exited with code ")
	code, _ := numberAfter(header, "Exit code: ")
	e.Exit = cmp.Or(exited, code)
	return e
}
