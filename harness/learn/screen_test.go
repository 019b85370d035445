package learn

import (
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
			"memory/a.jsonl":       talk(1, "keep your answers short in future"),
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
