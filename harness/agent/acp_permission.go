package agent

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	acp "github.com/coder/acp-go-sdk"
)

// answer serves the agent's requests. autosure offers no files or terminal: it would act outside the fence.
//
//nolint:forbidigo // the library's signature
func (s *acpSession) answer(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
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
		call.SessionUpdate, call.Status = "tool_call", "in_progress"
		s.tool(call)
		if s.permitted(call) {
			wanted = acp.PermissionOptionKindAllowOnce
		} else {
			delete(s.drafts, call.ToolCallID)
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
		if !inside(s.Dir) && !inside(s.tempDir()) && !slices.ContainsFunc(s.options.Writable, inside) {
			return false
		}
	}
	return true
}
