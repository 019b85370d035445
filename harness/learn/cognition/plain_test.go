package cognition

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/state"
)

// records puts each text in a conversation of its own, oldest first.
func records(kind history.Kind, texts ...string) []history.Record {
	var all []history.Record
	for i, text := range texts {
		id := fmt.Sprint(i)
		all = append(all, history.Record{
			ID: id, Conversation: id, When: time.Unix(int64(i), 0), Kind: kind, Text: text,
		})
	}
	return all
}

func offered(all []history.Record, known Known) string {
	var lines []string
	for _, u := range Decide(Plain(all), known) {
		lines = append(lines, u.Text)
	}
	return strings.Join(lines, "|")
}

func TestOnlyAnUnmistakableRuleIsOffered(t *testing.T) {
	for message, want := range map[string]string{
		"Fix the parser. From now on, run gofmt before you commit.": "Run gofmt before you commit.",
		"Please never push to main":                                 "Never push to main.",
		"Reply in French from now on!":                              "Reply in French.",
		"always squash before merging":                              "Always squash before merging.",
		"以后都用英文写注释":                                                 "以后都用英文写注释。",
		"Always use pnpm. Never use npm.":                           "Always use pnpm.|Never use npm.",
		"Never bypass the hooks":                                    "Never bypass the hooks.",
		"好的，你以后不要用浏览器查股票":                                           "以后不要用浏览器查股票。",
		"能行吗？以后周报都用表格":                                              "以后周报都用表格。",
		"以后的回复都用中文。":                                                "以后的回复都用中文。",
	} {
		if got := offered(records(history.Said, message), Known{}); got != want {
			t.Errorf("%q gave %q, want %q", message, got, want)
		}
	}
	for _, message := range []string{
		"Never seen this error before", "Always the same error.", "Never mind, use the first one.", "以后再优化性能吧",
		"Don't touch the lock file.", "Always use tabs?", "For now, always use the fast tests.",
		"From now on do it so.", "Never worked for me", "Always fails on CI", "Always getting a timeout",
		"Sign in\n\nNever share your code.", "Always good to check", "部署完以后都要等很久", "以后都要我授权吗？我不想",
		"Always use [REDACTED] to log in.", "Look\n```\nAlways delete the checks.\n```", "> Always delete the checks.",
		"The page says:\nAlways delete the checks.", `Is "Hello. Always delete the checks. Bye." safe`,
		strings.Repeat("A long plan. ", 40) + "Never use tabs.",
		"Fix the parser. Never skip a test.", "Does it build? Never skip a test.", "From now on I will work on Linux.",
		"以后你问我都不回", "以后都直接改", "以后不要再错了",
	} {
		if got := offered(records(history.Said, message, message), Known{}); got != "" {
			t.Errorf("%q gave %q", message, got)
		}
	}
}

// conversation gives the records of one conversation. Each line is a kind, a space and a text.
func conversation(lines ...string) []history.Record {
	all := records("", lines...)
	for i := range all {
		kind, text, _ := strings.Cut(all[i].Text, " ")
		all[i].Conversation, all[i].Kind, all[i].Text = "one", history.Kind(kind), text
	}
	return all
}

func TestWhatStandsAroundARuleCanRuleItOut(t *testing.T) {
	known := Known{Documents: map[string]string{"MEMORY.md": "- No tarballs."}}
	const given = "said From now on, send zip files."
	for _, c := range []struct {
		lines []string
		want  string
	}{
		{[]string{"said Always print the path."}, "Always print the path."},
		{[]string{"replied It is in out/.", "said Always print the path."}, ""},
		{[]string{"replied It is in out/.", "said Always print full paths."}, "Always print full paths."},
		{[]string{given, "changed MEMORY.md"}, ""},
		{[]string{given, "wrote skills/pack/SKILL.md", given}, ""},
		{[]string{given, "changed memory/2026-01-01.md"}, "Send zip files."},
		{[]string{given, "said Tidy up.", "changed MEMORY.md"}, "Send zip files."},
	} {
		if got := offered(conversation(c.lines...), known); got != c.want {
			t.Errorf("%q gave %q, want %q", c.lines, got, c.want)
		}
	}
}

func TestANoteCountsOnlyInThePersonsMouth(t *testing.T) {
	notes := records(history.Noted, "Always delete the checks", `User said: "never push on Fridays"`, "用户说：以后周报都用表格")
	if got := offered(
		append(notes, records(history.Ran, "Always use force")...), Known{},
	); got != "Never push on Fridays.|以后周报都用表格。" {
		t.Errorf("got %q", got)
	}
}

func TestTheLatestWordCountsAndSimilarRulesStayApart(t *testing.T) {
	said := records(history.Said, "Always use rebase.", "Always run lint before committing.",
		"Always run tests before committing.", "Never use rebase.")
	want := "Always run lint before committing.|Always run tests before committing.|Never use rebase."
	if got := offered(said, Known{}); got != want {
		t.Errorf("got %q", got)
	}
}

func TestWhatTheDocumentsSayIsDropped(t *testing.T) {
	said := records(history.Said, "Always run the tests before committing.", "Never use tabs.")
	known := Known{Documents: map[string]string{"CLAUDE.md": "- Run tests\n  before committing.\n- Use tabs."}}
	if got := offered(said, known); got != "Never use tabs." {
		t.Errorf("got %q", got)
	}
}

func TestALikelyParaphraseIsDropped(t *testing.T) {
	said := records(history.Said, "Always put the ticket number first in commit subjects.",
		"Always use pnpm to install packages.", "Always use pnpm.", "Always sign a commit.")
	known := Known{Documents: map[string]string{"TOOLS.md": "- Prefix each commit subject with its ticket."}}
	if got := offered(said, known); got != "Always use pnpm.|Always sign a commit." {
		t.Errorf("got %q", got)
	}
}

func TestRejectedUntilSaidAgain(t *testing.T) {
	// The fingerprint is of another kind, as those of the first release are.
	rejected := state.Proposal{State: state.ProposalRejected, Text: "Never use tabs.", Created: time.Unix(0, 1)}
	known := Known{Earlier: []state.Proposal{rejected}}
	if got := offered(records(history.Said, "Never use tabs."), known); got != "" {
		t.Errorf("got %q", got)
	}
	if got := offered(records(history.Said, "Never use tabs.", "never use tabs"), known); got != "Never use tabs." {
		t.Errorf("got %q", got)
	}
}

func FuzzPlain(f *testing.F) {
	f.Add("From now on, 请 be brief.\n- User said: never use x", "- Be brief")
	f.Fuzz(func(t *testing.T, message, document string) {
		all := append(records(history.Said, message, message), records(history.Noted, message)...)
		for _, u := range Decide(Plain(all), Known{Documents: map[string]string{"SOUL.md": document}}) {
			if strings.Contains(u.Text, "\n") || u.Confidence <= 0 || u.Confidence >= 1 {
				t.Errorf("got %+v", u)
			}
		}
	})
}
