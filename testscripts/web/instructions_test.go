//go:build outside

package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/sashabaranov/go-openai"

	"github.com/autosure/autosure/internal/testrepo"
)

// conversation is a Claude Code transcript of a day in January: a request, then commands that succeed.
func conversation(day int, request string, commands ...string) string {
	messages := []string{fmt.Sprintf(`"user", "message": {"content": %q}`, request)}
	for _, command := range commands {
		messages = append(messages,
			fmt.Sprintf(`"assistant", "message": {"content": [`+
				`{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": %q}}]}`, command),
			`"user", "message": {"content": [{"type": "tool_result", "tool_use_id": "t", "content": ""}]}`)
	}
	var lines strings.Builder
	for i, message := range messages {
		fmt.Fprintf(&lines, `{"sessionId": "s%d", "timestamp": "2026-01-%02[1]dT09:00:%02dZ", "type": %s}`+"\n",
			day, i, message)
	}
	return lines.String()
}

// serveModel gives one reply to every question. @(words) in it is the number of the prompt's line with those words.
func (s *session) serveModel(reply string) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request openai.ChatCompletionRequest
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			s.Error(err)
			return
		}
		numbered := regexp.MustCompile(`@\(.*?\)`).ReplaceAllStringFunc(reply, func(words string) string {
			line := regexp.MustCompile(`(?m)^\[(\d+)\] .*` + regexp.QuoteMeta(words[2:len(words)-1]))
			if found := line.FindStringSubmatch(request.Messages[0].Content); found != nil {
				return found[1]
			}
			return "0"
		})
		choice := openai.ChatCompletionChoice{Message: openai.ChatCompletionMessage{Content: numbered}}
		_ = json.NewEncoder(w).Encode(openai.ChatCompletionResponse{Choices: []openai.ChatCompletionChoice{choice}})
	}))
	s.Cleanup(model.Close)
	s.configure(fmt.Sprintf("[skill_generation]\nbase_url = %q\nmodel = \"scripted\"\n", model.URL))
}

func TestOutsideASkillOfInstructionsIsReviewedInPlainWords(t *testing.T) {
	files := testrepo.Files{".autosure/config.toml": "[propose]\nhours = 1000000\n"}
	cite := func(quote, text string) string {
		return fmt.Sprintf(`"line": @(%s), "quote": %[1]q, "text": %q`, quote, text)
	}
	var requests []string
	for i, words := range []string{"the bot left notes", "answer the new remarks", "go through the review again"} {
		view, push := fmt.Sprintf("gh pr view %d --comments", i+1), fmt.Sprint("git push origin fix-", i+1)
		files[fmt.Sprintf("memory/%d.jsonl", i)] = conversation(i+1, words, view, push)
		requests = append(requests, fmt.Sprintf(`{%s, "steps": [{%s}, {%s}]}`,
			cite(words, "Answer a review"), cite(view, "Read the comments"), cite("ran: "+push, "Push the fixes")))
	}
	s := newSession(t, files)
	s.serveModel(`{"requests": [` + strings.Join(requests, ", ") + `], "rules": [], "screened": [], "lessons": [],
		"tasks": [{"name": "answer-review", "members": [1, 2, 3]}],
		"description": "Answers the comments of a review on a pull request.",
		"steps": ["Read the comments on the pull request.", "Fix what is fair, and push."],
		"picked": [@(the bot left notes)],
		"verdicts": [{"number": 1, "verdict": "covered", "quote": "Read the comments"},
			{"number": 2, "verdict": "covered", "quote": "Fix what is fair"}]}`)
	s.autosure(0, "propose", "--memory", "memory", "--proposal-only")

	s.open(s.serve() + "#proposal=")
	s.do(shows("h1", "Add the skill answer-review"), shows(".what > p", "Answers the comments of a review"),
		shows(".what", "It publishes or deploys (git push)"), shows(".requests", "answer the new remarks"),
		shows(".cases > p", "It was not run"), shows(".cases dd", "the bot left notes"),
		shows(".cases dt", "Had to cover"), shows(".cases dd", "Push the fixes"),
		shows(".cases", "never saw this case"), shows(".cases li:last-child", "Had to ignore"),
		shows(".diff-window .added", "Fix what is fair"), shows(".decide", "on the branch main"))
	s.picture("instructions")
	s.do(chromedp.Navigate(s.evaluate("location.origin")+"/?lang=zh#proposal="), shows("h1", "添加技能"),
		lacks(".what dd", "publishes"))
	s.picture("instructions-zh")
	s.do(click("[data-command=approve]"), lacks(".decide", ""))
	s.git("cat-file", "-e", "main:.agents/skills/answer-review/SKILL.md")
}
