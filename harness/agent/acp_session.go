package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	acp "github.com/coder/acp-go-sdk"

	"github.com/autosure/autosure/state"
)

// acpSession is the client's side of one ACP turn.
type acpSession struct {
	*attempt
	options    Options
	connection *acp.Connection
	prompting  bool // updates before the prompt replay the conversation's past
	refused    bool // the agent answered a request with an error, as opposed to dying
}

// acpUpdate holds the fields of every session update that autosure reads.
type acpUpdate struct {
	SessionUpdate, ToolCallID, Title, Kind, Status string

	Content   json.RawMessage // one block in a message, a list in a tool call
	RawInput  toolInput
	RawOutput struct{ Metadata struct{ Exit int } }
	Locations []struct{ Path string }
	Cost      struct {
		Amount   *float64
		Currency string
	}
}

// route handles a notification at once, and reports whether the line is for the connection
// instead. The connection would queue notifications, and give up when a long replay fills its queue.
func (s *acpSession) route(line []byte) (forward bool) {
	var message struct {
		ID     json.RawMessage
		Method string
		Error  *struct{}
		Params struct{ Update acpUpdate }
	}
	if !readable(json.Unmarshal(line, &message)) {
		return false
	}
	s.refused = s.refused || message.Error != nil
	if message.Method == acp.ClientMethodSessionUpdate && s.prompting {
		s.update(message.Params.Update)
	}
	return message.ID != nil
}

func (s *acpSession) update(u acpUpdate) {
	switch u.SessionUpdate {
	case "agent_message_chunk":
		var block struct{ Text string }
		_ = json.Unmarshal(u.Content, &block) // an image has no text
		s.saying(block.Text)
	case "agent_thought_chunk":
		s.out.SawOutput = true
	case "tool_call", "tool_call_update":
		s.tool(u)
	case "usage_update":
		if u.Cost.Currency == "USD" && priced(u.Cost.Amount) != nil {
			s.charged(*u.Cost.Amount)
		}
	}
}

// charged takes the cost of the whole session so far.
func (s *acpSession) charged(total float64) {
	cost := total
	if before := s.Conversation.Total.Cost; before != nil && *before <= total {
		cost -= *before
	}
	s.out.Conversation.Total.Cost = &total
	s.spent(state.Usage{Tokens: s.out.Usage.Tokens, Cost: &cost})
}

func (s *acpSession) tool(u acpUpdate) {
	call, open := s.calls[u.ToolCallID]
	if !open && u.SessionUpdate == "tool_call_update" && u.Kind == "" {
		return
	}
	named := u.RawInput.call(cmp.Or(call.Tool, u.Kind, u.Title))
	if len(u.Locations) > 0 && named.Command == "" {
		named.Path = u.Locations[0].Path
	}
	if named.Tool == "execute" && u.Status != "pending" {
		named.Command = cmp.Or(named.Command, call.Command, u.Title)
	}
	named.Edits = slices.Contains([]string{"edit", "delete", "move"}, named.Tool)
	if u.Status == "pending" && named.Operation() == named.Tool {
		s.out.SawOutput = true // its arguments are still to come
		return
	}
	s.toolStarted(u.ToolCallID, named)
	if u.Status == "completed" || u.Status == "failed" {
		var parts []struct{ Content struct{ Text string } }
		_ = json.Unmarshal(u.Content, &parts) // a diff or a terminal has no text
		output := ""
		for _, part := range parts {
			output = cmp.Or(part.Content.Text, output)
		}
		s.toolEnded(u.ToolCallID, u.Status == "failed" || u.RawOutput.Metadata.Exit != 0, output)
	}
}

// answer serves the agent's requests. autosure offers no files or terminal: it would act outside the fence.
func (s *acpSession) answer(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) { //nolint:forbidigo // the library's signature
	var request struct {
		ToolCall acpUpdate
		Options  []acp.PermissionOption
	}
	if method != acp.ClientMethodSessionRequestPermission || !readable(json.Unmarshal(params, &request)) {
		return nil, acp.NewMethodNotFound(method)
	}
	wanted := acp.PermissionOptionKindRejectOnce
	s.locked(func() {
		if !s.prompting {
			return
		}
		call := request.ToolCall
		call.Status = "in_progress"
		s.tool(call)
		if s.permitted(call) {
			wanted = acp.PermissionOptionKindAllowOnce
		} else {
			s.toolDenied(call.ToolCallID, "Permission denied: the path is outside the workspace")
		}
	})
	for _, choice := range request.Options {
		if choice.Kind == wanted {
			return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(choice.OptionId)}, nil
		}
	}
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}, nil
}

// permitted allows what the other agents may do unasked: anything but an edit outside the workspace.
func (s *acpSession) permitted(call acpUpdate) bool {
	known := s.calls[call.ToolCallID]
	if !known.Edits {
		return true
	}
	paths := []string{known.Path}
	for _, location := range call.Locations {
		paths = append(paths, location.Path)
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.Dir, path)
		}
		inside := func(dir string) bool { return strings.HasPrefix(filepath.Clean(path)+"/", filepath.Clean(dir)+"/") }
		if !inside(s.Dir) && !slices.ContainsFunc(s.options.Writable, inside) {
			return false
		}
	}
	return true
}
