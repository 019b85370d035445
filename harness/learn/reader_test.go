package learn

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
)

// reader is a scripted model for the questions about history.
type reader struct {
	mu sync.Mutex
	// replies holds each question's replies, which are given in turn and the last from then on.
	// In a reply, @(words) stands for the number of the prompt's first numbered line that has those words.
	replies map[string][]string
	asked   map[string][]string
}

var reference = regexp.MustCompile(`@\((.*?)\)`)

func serveReader(t *testing.T, replies map[string][]string) *reader {
	r := &reader{replies: replies, asked: map[string][]string{}}
	serveModel(t, func(prompt string) string {
		r.mu.Lock()
		defer r.mu.Unlock()
		name := questionIn(prompt)
		if len(r.replies[name]) == 0 {
			return `{"requests": [], "rules": [], "tasks": [], "screened": [], "repeated": [], "lessons": []}`
		}
		reply := r.replies[name][min(len(r.asked[name]), len(r.replies[name])-1)]
		r.asked[name] = append(r.asked[name], prompt)
		return reference.ReplaceAllStringFunc(reply, func(words string) string {
			line := regexp.MustCompile(`(?m)^\[(\d+)\] .*` +
				regexp.QuoteMeta(words[2:len(words)-1])).FindStringSubmatch(prompt)
			if line == nil {
				return "0"
			}
			return line[1]
		})
	})
	return r
}

func (r *reader) prompts(name string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.asked[name]
}

func (r *reader) count() (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, prompts := range r.asked {
		n += len(prompts)
	}
	return n
}

// cite gives the fields of a claim that quotes the line with those words.
func cite(quote, text string) string {
	return fmt.Sprintf(`"line": @(%s), "quote": %[1]q, "text": %q`, quote, text)
}

func rule(quote, text, about, basis string) string {
	return fmt.Sprintf(`{%s, "about": %q, "basis": %q}`, cite(quote, text), about, basis)
}

func list(key string, items ...string) string {
	return fmt.Sprintf("%q: [%s]", key, strings.Join(items, ", "))
}

// each gives the answer to the question "rules" that keeps every candidate as it is.
func each(count int) string {
	var groups []string
	for n := range count {
		groups = append(groups, `{"members": [`+strconv.Itoa(n+1)+`]}`)
	}
	return "{" + list("rules", groups...) + "}"
}

// newWorkspace is a repository with only these files, whose history is in memory/ and talks/.
func newWorkspace(t *testing.T, files testrepo.Files) ledger {
	l := newLedger(t)
	l.git("rm", "-rq", "history", "tools", "data", "AGENTS.md")
	testrepo.Commit(t, l.root, files)
	return l
}

func (l ledger) learn(want Status) Result {
	l.t.Helper()
	return l.proposeWith(want, Options{Memory: l.root + "/memory"})
}

// talk gives a Claude Code transcript of that day in January: a request, then commands that succeed.
// A command that starts with "!" fails, and prints what follows its "#".
func talk(day int, request string, commands ...string) string {
	var lines strings.Builder
	second := 0
	add := func(role, content string) {
		second++
		fmt.Fprintf(&lines,
			`{"type": %q, "sessionId": "s%d", "cwd": "/app", "timestamp": "2026-01-%02[2]dT09:00:%02dZ", `+
				`"message": {"content": %s}}`+"\n", role, day, second, content)
	}
	add("user", strconv.Quote(request))
	for _, command := range commands {
		command, fails := strings.CutPrefix(command, "!")
		command, output, _ := strings.Cut(command, "#")
		add("assistant", fmt.Sprintf(`[{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": %q}}]`,
			command))
		add("user",
			fmt.Sprintf(`[{"type": "tool_result", "tool_use_id": "t", "content": %q, "is_error": %t}]`, output, fails))
	}
	return lines.String()
}

// lines gives the lines that a result proposes, each after its document.
func lines(result Result) string {
	var all []string
	for _, p := range result.Proposals {
		all = append(all, p.Document+": "+p.Text)
	}
	return strings.Join(all, "\n")
}
