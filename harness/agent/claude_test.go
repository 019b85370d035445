package agent

import (
	"encoding/json"
	"slices"
	"testing"
)

// The home folder here is one in which nothing can be made.
func TestClaudeIsAllowedOnlyWhatItsOwnCautionHeldBack(t *testing.T) {
	t.Setenv("HOME", "/dev/null/me")
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	for _, c := range []struct {
		tool, path, reason string
		fenced, unfenced   bool
	}{
		{"Read", "/dev/null/me/go/pkg/mod/a.go", "workingDir", true, true},
		{"Write", "/tmp/x", "workingDir", true, true},
		{"Write", ".npmrc", "safetyCheck", true, true},
		{"Write", "/srv/x", "workingDir", true, false}, // the fence decides
		{"Write", "/dev/null/me/project/x", "workingDir", true, false},
		{"Write", "/dev/null/me/.bashrc", "safetyCheck", false, false},
		{"Write", "/dev/null/me/.claude/settings.json", "workingDir", false, false},
		{"Write", "sub/../.claude/settings.local.json", "safetyCheck", false, false},
		{"Write", ".git/config", "safetyCheck", false, false},
		{"Write", "asked", "rule", false, false},
		{"Read", "asked", "hook", false, false},
		{"mcp__chat__send", "", "", false, false},
	} {
		input, _ := json.Marshal(map[string]string{"file_path": c.path})
		request := claudeRequest{Tool: c.tool, Reason: c.reason, Input: input}
		for fenced, want := range map[bool]bool{true: c.fenced, false: c.unfenced} {
			refusal := request.refusal(Options{Checkout: "/dev/null/me/project", Fenced: fenced}, "/dev/null/me/work",
				"/t")
			if (refusal == "") != want {
				t.Errorf("%s %s, fenced %v: %q", c.tool, c.path, fenced, refusal)
			}
		}
	}
}

func TestClaudePathRulesHoldInBothFolders(t *testing.T) {
	t.Setenv("HOME", "/dev/null/me")
	owner := claudeOwner{checkout: "/dev/null/me/project"}
	owner.local.Permissions.Deny = []string{
		"Read(.env)", "Read(./secrets/**)", "Edit(~/project/db/**)", "Read(//etc/x)", "Bash(rm:*)", "WebFetch",
	}
	owner.user.Permissions.Ask = []string{"Edit(//dev/null/me/project/go.mod)"}
	want := []string{
		`Edit(//w\[1\]/go.mod)`, "Read(//dev/null/me/project/**/.env)", "Read(//dev/null/me/project/secrets/**)",
		`Edit(//w\[1\]/db/**)`,
	}
	if got := owner.denied("/w[1]"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestClaudeTurnEndsAtTheAnswerToItsPrompt(t *testing.T) {
	const (
		command  = `{"type":"system","subtype":"task_started","task_id":"1","task_type":"local_bash"}`
		subagent = `{"type":"system","subtype":"task_started","task_id":"1","task_type":"local_agent"}`
		ended    = `{"type":"system","subtype":"task_notification","task_id":"1"}`
		news     = `{"type":"result","origin":{"kind":"task-notification"},"num_turns":0}`
		first    = `{"type":"result","result":"First.","num_turns":1}`
		late     = `{"type":"result","result":"Late.","origin":{"kind":"task-notification"},"num_turns":1}`
	)
	for _, c := range []struct {
		lines []string
		want  string
	}{
		{[]string{command, first, ended, late}, "First."},
		{[]string{subagent, first, ended, late}, "Late."},
		{[]string{ended, news, first}, "First."},
	} {
		stream := &claudeStream{attempt: &attempt{cancel: func() {}}, stdin: newFeed(), tasks: map[string]string{}}
		output := events(stream.read)
		for _, line := range c.lines {
			_, _ = output.Write([]byte(line + "\n"))
		}
		if got := stream.outcome().Summary; got != c.want || !stream.over {
			t.Errorf("%v: summary %q, over %v", c.lines, got, stream.over)
		}
	}
}
