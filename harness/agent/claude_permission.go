package agent

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/autosure/autosure/state/fspath"
)

// claudeRequest is a question that Claude Code would put to a person: may this tool call go ahead?
// A call that a deny rule covers never gets this far.
type claudeRequest struct {
	Subtype     string
	Tool        string `json:"tool_name"`
	ToolUseID   string `json:"tool_use_id"`
	Input       json.RawMessage
	Reason      string          `json:"decision_reason_type"`
	BlockedPath string          `json:"blocked_path"`
	HookAsked   bool            `json:"hook_asked"`
	AskRule     json.RawMessage `json:"matched_ask_rule"`
}

// refusal says why a request is denied, or nothing if it is ordinary work. Only Claude Code's own caution
// about a path is waived. What the owner's rules or hooks want a person to see stays denied.
func (r claudeRequest) refusal(o Options, workspace, tempDir string) string {
	var input toolInput
	_ = json.Unmarshal(r.Input, &input) // any other shape names no path
	call := input.call(r.Tool)
	path := cmp.Or(r.BlockedPath, call.Path)
	aboutPath := path != "" && (r.Reason == "workingDir" || r.Reason == "safetyCheck")
	if !aboutPath || r.HookAsked || len(r.AskRule) > 0 {
		return "This needs a person's approval, and nobody is there to give it."
	}
	path, workspace = fspath.Real(fromCheckout(workspace, path)), fspath.Real(workspace)
	holds := func(dir string) bool { return fspath.Inside(path, fspath.Real(dir)) }
	relative, inWorkspace := fspath.Rel(path, workspace)
	writes := call.Edits || call.Command != ""
	ownersFiles := slices.ContainsFunc(append(claudeProduct().settings.user, claudeStateFile()), holds)
	switch {
	case writes && (ownersFiles || inWorkspace && (IsSettings(relative) || holds(filepath.Join(workspace, ".git")))):
		return "Only a person may change the agent's rules and hooks, or git's own files."
	case inWorkspace:
		return ""
	case writes && r.Reason == "safetyCheck", writes && !o.Fenced && holds(o.Checkout),
		writes && !o.Fenced && !slices.ContainsFunc(append(o.extraDirs(), tempDir, "/tmp"), holds):
		return "This path is outside the folders that the agent may write."
	}
	return ""
}

// claudeInput is one line to Claude Code: the prompt, or the answer to a request.
type claudeInput struct {
	Type     string          `json:"type"`
	Message  *claudePrompt   `json:"message,omitempty"`
	Response *claudeResponse `json:"response,omitempty"`
}

type claudePrompt struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type claudeResponse struct {
	Subtype   string         `json:"subtype"`
	RequestID string         `json:"request_id"`
	Decision  claudeDecision `json:"response,omitzero"`
	Error     string         `json:"error,omitempty"`
}

type claudeDecision struct {
	Behavior string          `json:"behavior"`
	Message  string          `json:"message,omitempty"`
	Input    json.RawMessage `json:"updatedInput,omitempty"`
}

// answer replies to a request at once, since Claude Code waits for that.
func (s *claudeStream) answer(id string, request claudeRequest) {
	response := claudeResponse{Subtype: "success", RequestID: id}
	switch refusal := request.refusal(s.options, s.Dir, s.tempDir()); {
	case request.Subtype != "can_use_tool":
		response.Subtype, response.Error = "error", "nobody is there to answer"
	case refusal != "":
		response.Decision = claudeDecision{Behavior: "deny", Message: refusal}
		s.toolDenied(request.ToolUseID, refusal)
	default:
		response.Decision = claudeDecision{Behavior: "allow", Input: request.Input}
	}
	s.send(claudeInput{Type: "control_response", Response: &response})
}

func (s *claudeStream) send(input claudeInput) {
	line, _ := json.Marshal(input) // the only raw part was read as JSON
	s.stdin.send(append(line, '\n'))
}
