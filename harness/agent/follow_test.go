package agent_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
)

// Lines of a Claude Code transcript.
const (
	answered   = `{"type":"assistant","message":{"content":[{"type":"text","text":"Done."}],"stop_reason":"end_turn"}}`
	toolResult = `{"type":"user","message":{"content":[{"type":"tool_result","content":"usage limit reached"}]}}`
	limited    = `{"type":"assistant","isApiErrorMessage":true,"error":"rate_limit",` +
		`"quotaLimits":{"resetsAt":1798872667},"message":{"content":"Limit hit"}}`
)

func typed(message string) string {
	return fmt.Sprintf(`{"type":"user","message":{"content":%q}}`, message)
}

func TestFollow(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", dir)
	testrepo.Write(t, dir, testrepo.Files{"projects/p/chat.jsonl": typed("from before") + "\n"})
	path := filepath.Join(dir, "projects/p/chat.jsonl")
	follower, err := agent.Follow(t.Context(), state.Conversation{Agent: "claude", ID: "chat"})
	if err != nil || !follower.Busy() {
		t.Fatalf("want to join a turn that is under way, got error %v", err)
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	expect := func(lines []string, busy bool, want ...agent.Activity) {
		t.Helper()
		fmt.Fprintln(file, strings.Join(lines, "\n"))
		if got, err := follower.Poll(t.Context()); err != nil || !slices.Equal(got, want) || follower.Busy() != busy {
			t.Errorf("after %s: %+v, busy %v, error %v; want %+v", lines, got, follower.Busy(), err, want)
		}
	}
	over := agent.Activity{Ended: true}
	expect([]string{toolResult, answered}, false, over)
	for _, command := range []string{"/autosure 5", "／AutoSure３", "$autosure 5", "Looks good.\n/autosure 2",
		"<command-message>autosure</command-message>\n<command-name>/autosure</command-name>\n" +
			"<command-args>5</command-args>",
		"Use the following explicitly referenced skills for this request. " +
			"Read each one:\n- autosure\n\nUser request:\n5"} {
		expect([]string{typed(command), answered}, false, over)
	}
	expect([]string{typed("/cost")}, false)
	expect([]string{typed("/review"), answered}, false, agent.Activity{Message: "/review"}, over)
	expect([]string{typed("what does /autosure do")}, true, agent.Activity{Message: "what does /autosure do"})
	expect([]string{limited}, false, agent.Activity{
		Ended: true, Cause: state.CauseRateLimit, Error: "Limit hit", ResetAt: time.Unix(1798872667, 0).UTC(),
	})
	expect([]string{limited, answered}, false, over)
	expect([]string{typed("[Request interrupted by user]")}, false,
		agent.Activity{Ended: true, Cause: state.CauseCanceled})

	// A turn of autosure's that fails, with a word from the person in the middle of it.
	during := strings.Join([]string{typed("continue"), toolResult, typed("do not continue"), limited}, "\n")
	newRig(t, agent.Options{Command: "echo '" + during + "' >>'" + path + "'"}).run(agent.Turn{
		Prompt: "continue\n", Follower: follower,
	})
	expect(nil, false, agent.Activity{Message: "do not continue"})
	expect([]string{typed("continue")}, true, agent.Activity{Message: "continue"})

	// Nobody waits for a turn that an earlier autosure left unfinished, or that died long ago.
	for _, line := range []string{
		typed(agent.PromptMark + "Go on."),
		`{"type":"user","timestamp":"2020-01-01T00:00:00Z","message":{"content":"Hello"}}`,
	} {
		fmt.Fprintln(file, line)
		later, err := agent.Follow(t.Context(), state.Conversation{Agent: "claude", ID: "chat"})
		if err != nil || later.Busy() {
			t.Errorf("busy after %s, or error %v", line, err)
		}
	}

	_, err = agent.Follow(t.Context(), state.Conversation{Agent: "claude", ID: "gone"})
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("unknown conversation: %v", err)
	}
	_, err = agent.Follow(t.Context(), state.Conversation{Agent: "gemini", ID: "chat"})
	if !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("unsupported agent: %v", err)
	}
}
