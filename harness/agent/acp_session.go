package agent

import (
	"cmp"
	"encoding/json"
	"slices"

	acp "github.com/coder/acp-go-sdk"

	"github.com/autosure/autosure/state"
)

// acpSession is the client's side of one ACP turn.
type acpSession struct {
	*attempt
	options    Options
	connection *acp.Connection
	drafts     map[string]Event // tool calls as described so far
	prompting  bool             // updates before the prompt replay the conversation's past
	refused    bool             // the agent answered a request with an error, as opposed to dying
}

// acpUpdate holds the fields of every session update that autosure reads.
type acpUpdate struct {
	SessionUpdate, ToolCallID, Title, Kind, Status string

	Content   json.RawMessage // one block in a message, a list in a tool call
	RawInput  toolInput
	RawOutput struct{ Metadata struct{ Exit *int } }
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

// tool merges an update into what is known of its call, since each may carry only what has changed.
func (s *acpSession) tool(u acpUpdate) {
	known, seen := s.drafts[u.ToolCallID]
	if !seen && u.SessionUpdate == "tool_call_update" {
		return
	}
	call := u.RawInput.call(cmp.Or(known.Tool, u.Kind, u.Title))
	call.Edits = slices.Contains([]string{"edit", "delete", "move"}, call.Tool)
	if len(u.Locations) > 0 && call.Tool != "execute" {
		call.Path = u.Locations[0].Path
	}
	call.Command, call.Path = cmp.Or(call.Command, known.Command), cmp.Or(call.Path, known.Path)
	if s.drafts == nil || len(s.drafts) >= maxOpenCalls {
		s.drafts = map[string]Event{}
	}
	s.drafts[u.ToolCallID], s.out.SawOutput = call.bounded(), true
	if cmp.Or(u.Status, "pending") == "pending" && call.Operation() == call.Tool {
		return // its arguments are still to come
	}
	if call.Tool == "execute" {
		call.Command = cmp.Or(call.Command, u.Title)
	}
	s.toolStarted(u.ToolCallID, call)
	if u.Status == "completed" || u.Status == "failed" {
		delete(s.drafts, u.ToolCallID)
		s.ended(u)
	}
}

func (s *acpSession) ended(u acpUpdate) {
	var parts []struct{ Content struct{ Text string } }
	_ = json.Unmarshal(u.Content, &parts) // a diff or a terminal has no text
	output := ""
	for _, part := range parts {
		output = cmp.Or(part.Content.Text, output)
	}
	if exit := u.RawOutput.Metadata.Exit; exit != nil || u.Status == "failed" {
		s.toolEnded(u.ToolCallID, u.Status == "failed" || *exit != 0, output)
	} else {
		s.toolReturned(u.ToolCallID, output)
	}
}
