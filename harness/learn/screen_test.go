package learn

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
)

func TestScreeningDropsOnlyWhatItMay(t *testing.T) {
	const said, noted = "SOUL.md: Be brief.", "AGENTS.md: Deploy with the script."
	for verdicts, want := range map[string][]string{
		`{"number": 1, "verdict": "general"}, {"number": 2, "verdict": "general"}`: {said},
		`{"number": 1, "verdict": "passing"}, {"number": 2, "verdict": "passing"}`: {said},
		`{"number": 2, "verdict": "known", "quote": "ship.sh does releases"}`:      {said},
		`{"number": 2, "verdict": "known", "quote": "an invented quote"}`:          {said, noted},
		`{"number": 1, "verdict": "repeated", "same": 2},
		 {"number": 2, "verdict": "repeated", "same": 1}`: {noted},
		`{"number": 1, "verdict": "repeated", "same": 1}, {"number": 2, "verdict": "repeated", "same": 9},
		 {"number": 0, "verdict": "general"}`: {said, noted},
	} {
		l := newWorkspace(t, testrepo.Files{
			"TOOLS.md":             "ship.sh does releases.\n",
			"memory/a.jsonl":       talk(1, "From now on, keep your answers short"),
			"memory/2026-01-02.md": "- Lesson: only the script deploys right.\n",
		})
		serveReader(t, map[string][]string{
			"read": {"{" + list("rules", rule("keep your answers short", "Be brief.", "tone", "standing"),
				rule("only the script deploys", "Deploy with the script.", "work", "standing")) + "}"},
			"rules":  {each(2)},
			"screen": {`{"screened": [` + verdicts + `]}`},
		})
		if got := lines(l.learn(ProposalReady)); got != strings.Join(want, "\n") {
			t.Errorf("%s gave %q", verdicts, got)
		}
	}
}

func TestARuleThatOnlyTheReaderTookForLastingCanBeDropped(t *testing.T) {
	for days, want := range map[int]string{1: "", 2: "AGENTS.md: Only coordinate."} {
		files := testrepo.Files{}
		var rules []string
		for day := 1; day <= days; day++ {
			words := fmt.Sprintf("you coordinate team %d", day)
			files[fmt.Sprintf("memory/%d.jsonl", day)] = talk(day, words)
			rules = append(rules, rule(words, "Only coordinate.", "work", "standing"))
		}
		l := newWorkspace(t, files)
		serveReader(t, map[string][]string{
			"read":   {"{" + list("rules", rules...) + "}"},
			"rules":  {`{"rules": [{"members": [1, 2]}]}`},
			"screen": {`{"screened": [{"number": 1, "verdict": "passing"}]}`},
		})
		if result := Propose(t.Context(), l.Project, Options{Memory: l.root + "/memory"}); lines(result) != want {
			t.Errorf("on %d days: %+v", days, result)
		}
	}
}

func TestASingleCorrectionIsOfferedOnlyIfScreeningKeepsIt(t *testing.T) {
	for verdict, want := range map[string]string{"keep": "AGENTS.md: Show names.", "passing": "", "": ""} {
		l := newWorkspace(t, testrepo.Files{"memory/a.jsonl": talk(1, "names please, nobody can read ids")})
		serveReader(t, map[string][]string{
			"read":   {"{" + list("rules", rule("nobody can read ids", "Show names.", "work", "correction")) + "}"},
			"rules":  {each(1)},
			"screen": {`{"screened": [{"number": 1, "verdict": "` + verdict + `"}]}`},
		})
		if result := Propose(t.Context(), l.Project, Options{Memory: l.root + "/memory"}); lines(result) != want {
			t.Errorf("%q gave %+v", verdict, result)
		}
	}
}

func TestScreeningSeesTheLinesOfASkillThatResembleARule(t *testing.T) {
	l := newWorkspace(t, testrepo.Files{
		"memory/a.jsonl":       talk(1, "From now on, upload through the mirror"),
		"skills/ship/SKILL.md": "---\ndescription: Ships.\n---\nTag it first.\nUploads go to the mirror only.\n",
	})
	testrepo.Write(t, os.Getenv("HOME"), testrepo.Files{
		".claude/skills/own/SKILL.md": "---\ndescription: Mine.\n---\nUpload my diary to the mirror.\n",
	})
	model := serveReader(t, map[string][]string{
		"read":   {"{" + list("rules", rule("through the mirror", "Upload to the mirror.", "work", "standing")) + "}"},
		"rules":  {each(1)},
		"screen": {`{"screened": [{"number": 1, "verdict": "known", "quote": "go to the mirror only"}]}`},
	})
	l.learn(NoAction)
	if prompt := model.prompts("screen")[0]; strings.Contains(prompt, "Tag it") || strings.Contains(prompt, "diary") {
		t.Errorf("more was sent than the like lines of the checkout's skills:\n%s", prompt)
	}
}

func TestAScreenedTaskGetsNoSkillUnlessItIsAskedFor(t *testing.T) {
	l, replies := reviews(t, "git push origin")
	replies["screen"] = []string{`{"screened": [{"number": 1, "verdict": "general"}]}`}
	model := serveReader(t, replies)
	decision := l.learn(NoAction).Decisions[0]
	if !strings.Contains(decision.Reason, "without instructions") || len(model.prompts("write")) > 0 {
		t.Errorf("%+v", decision)
	}
	l.proposeWith(ProposalReady, Options{Memory: l.root + "/memory", Ask: "answer a review"})
}

func TestALineThatASkillOnOfferSaysWaitsForThatSkill(t *testing.T) {
	const line = "AGENTS.md: Fix only fair remarks."
	for quote, offered := range map[string]int{"Fix what is fair": 1, "an invented quote": 2} {
		l, replies := reviews(t, "git push origin")
		rules := list("rules", rule(wordings[1], "Fix only fair remarks.", "work", "standing"))
		replies["read"][0] = strings.Replace(replies["read"][0], `"rules": []`, rules, 1)
		replies["rules"] = []string{each(1)}
		replies["beside"] = []string{`{"repeated": [{"number": 1, "quote": "` + quote + `"}]}`}
		model := serveReader(t, replies)
		first := l.learn(ProposalReady).Proposals
		asked := model.count()
		if again := l.learn(ProposalReady); len(first) != offered || again.New != 0 || model.count() != asked {
			t.Fatalf("%s: %+v, then %+v", quote, first, again)
		}
		l.decided(Reject(t.Context(), l.Project, first[0].ID, ""))
		if got := lines(l.learn(ProposalReady)); got != line {
			t.Errorf("%s: after the skill was rejected, got %q", quote, got)
		}
	}
}

func TestScreenedCommandsGetNoScript(t *testing.T) {
	l := newLedger(t).withoutRules()
	model := serveReader(t, map[string][]string{"screen": {`{"screened": [{"number": 1, "verdict": "general"}]}`}})
	decision := l.propose(NoAction).Decisions[0]
	if !strings.Contains(decision.Reason, "without instructions") ||
		!strings.Contains(model.prompts("screen")[0], "to become a script") {
		t.Errorf("%+v", decision)
	}
}

func TestAPasswordThatASkillNamesIsNotShownInItsOtherLines(t *testing.T) {
	l := newWorkspace(t, testrepo.Files{
		"memory/a.jsonl":       talk(1, "From now on, upload through the mirror"),
		"skills/ship/SKILL.md": "Ship it.\nPassword: Avocet8126\nUpload to the mirror as Avocet8126\n",
	})
	model := serveReader(t, map[string][]string{
		"screen": {`{"screened": []}`},
		"read":   {"{" + list("rules", rule("through the mirror", "Upload to the mirror.", "work", "standing")) + "}"},
		"rules":  {each(1)},
	})
	l.learn(ProposalReady)
	if prompt := model.prompts("screen")[0]; !strings.Contains(prompt, "mirror as [REDACTED]") {
		t.Errorf("the skill's line is not redacted:\n%s", prompt)
	}
}
