package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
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
