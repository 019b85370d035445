package learn

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sashabaranov/go-openai"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/templates"
)

func TestMain(m *testing.M) {
	process.Main()
	os.Exit(m.Run())
}

// ledger is the bundled example as a repository, in an environment that holds nothing of this machine's user.
type ledger struct {
	*state.Project
	t    *testing.T
	root string
}

func newLedger(t *testing.T) ledger {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "PATH" && name != "TMPDIR" && name != "TOOLS" &&
			!strings.HasPrefix(name, "GO") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	t.Setenv("HOME", t.TempDir())
	root := testrepo.New(t, nil)
	must(t, os.CopyFS(root, os.DirFS("../../examples/learn")))
	testrepo.Commit(t, root, testrepo.Files{".autosure/config.toml": "[propose]\nhours = 1000000\n"})
	project, err := state.OpenProject(root)
	must(t, err)
	t.Cleanup(func() { project.Close() })
	return ledger{project, t, root}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (l ledger) git(args ...string) string { return testrepo.Git(l.t, l.root, args...) }

func (l ledger) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(l.root, name))
	return string(data)
}

// withoutRules has AGENTS.md say the example's one standing rule already, so that only the skill is left to propose.
func (l ledger) withoutRules() ledger {
	testrepo.Commit(l.t, l.root, testrepo.Files{"AGENTS.md": "- Always write dates as YYYY-MM-DD.\n"})
	return l
}

func (l ledger) propose(want Status) Result {
	l.t.Helper()
	return l.proposeWith(want, Options{Sources: []string{"claude"}, Memory: filepath.Join(l.root, "history")})
}

func (l ledger) proposeWith(want Status, options Options) Result {
	l.t.Helper()
	result := Propose(l.t.Context(), l.Project, options)
	if result.Status != want {
		document, _ := json.MarshalIndent(result, "", " ")
		l.t.Fatalf("want %s, got %s", want, document)
	}
	return result
}

// ok requires a decision to succeed.
func (l ledger) decided(_ *fact.Fact, err error) {
	l.t.Helper()
	must(l.t, err)
}

func (l ledger) ok(_ string, err error) {
	l.t.Helper()
	must(l.t, err)
}

// steps is the example's workflow, as a model might write it.
const steps = `sh tools/check.sh "data/$1.csv"
sh tools/totals.sh "data/$1.csv" > "reports/$1.txt"
sh tools/headline.sh "reports/$1.txt"
`

// serveModel sets up a model on loopback that answers one prompt at a time.
func serveModel(t *testing.T, reply func(prompt string) string) {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var request openai.ChatCompletionRequest
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			t.Error(err)
		}
		message := openai.ChatCompletionMessage{Content: reply(request.Messages[0].Content)}
		_ = json.NewEncoder(w).Encode(
			openai.ChatCompletionResponse{Choices: []openai.ChatCompletionChoice{{Message: message}}},
		)
	}))
	t.Cleanup(server.Close)
	t.Setenv("SATELLITE_LLM_BASE_URL", server.URL)
}

// questionIn gives the name of the question that a prompt puts, and "" if it asks for a script.
func questionIn(prompt string) string {
	for _, name := range []string{"read", "rules", "tasks", "screen", "beside", "write", "lessons", "pick", "cover"} {
		if question, _ := templates.Question(name); strings.Contains(prompt, question) {
			return name
		}
	}
	return ""
}

// scriptedModel finds nothing in history. It serves the executors in turn, and the last one from then on.
// It gives the prompts for a script so far.
func scriptedModel(t *testing.T, executors ...string) (prompts func() []string) {
	var mu sync.Mutex
	var seen []string
	serveModel(t, func(prompt string) string {
		if questionIn(prompt) != "" {
			return `{"requests": [], "rules": [], "screened": []}`
		}
		mu.Lock()
		defer mu.Unlock()
		_, template, _ := strings.Cut(prompt, "\n=== SKILL.md ===")
		manifest, _, _ := strings.Cut(template, "=== scripts/run.sh ===")
		executor := executors[min(len(seen), len(executors)-1)]
		seen = append(seen, prompt)
		return fmt.Sprintf("=== SKILL.md ===%s=== scripts/run.sh ===\n#!/bin/sh\nset -e\n%s", manifest, executor)
	})
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return seen
	}
}
