package learn

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
)

// The example's oldest month is the one that is held back.
const heldBackMonth = "2026-01"

func TestAGoodSkillIsProposedAndNothingElseChanges(t *testing.T) {
	l := newLedger(t).withoutRules()
	prompts, head := scriptedModel(t, steps), l.git("rev-parse", "HEAD")
	p := l.propose(ProposalReady).Proposals[0]
	if p.Evaluation.Score != 1 || p.Shadow.Passed != 5 || p.Shadow.Total != 5 || len(p.ShadowAttempts) != 1 ||
		!p.Shadow.Cases[4].HeldBack {
		t.Errorf("%+v\n%+v", p.Evaluation, p.Shadow)
	}
	if l.git("rev-parse", "HEAD") != head || l.git("status", "--porcelain", "--ignored") != "" ||
		l.git("rev-parse", p.Branch+"^") != head {
		t.Error("the checkout changed, or the branch is not one commit on it")
	}
	if journal := l.git(
		"log", "-p", "autosure/state",
	); strings.Contains(journal, "rows, all valid") || strings.Contains(journal, "expense") ||
		strings.Contains(journal, "2026-03") {
		t.Errorf("the journal quotes history:\n%s", journal)
	}
	if again := l.propose(ProposalReady); again.Imported != 0 || again.New != 0 || again.Proposals[0].ID != p.ID ||
		len(prompts()) != 1 {
		t.Errorf("a second run did new work: %+v", again)
	}
}

func TestAProposalThatHasAgedOutIsMentioned(t *testing.T) {
	l := newLedger(t)
	if first := l.propose(ProposalReady); strings.Contains(fmt.Sprint(first.Warnings), "still pending") {
		t.Errorf("%q", first.Warnings)
	}
	if later := Propose(t.Context(), l.Project, Options{Hours: 1}); later.Status != NoAction ||
		!strings.Contains(fmt.Sprint(later.Warnings), "still pending") {
		t.Errorf("%+v", later)
	}
}

func TestAWrongSkillIsRepaired(t *testing.T) {
	l := newLedger(t).withoutRules()
	prompts := scriptedModel(t, "if then\n", strings.Replace(steps, `.csv" >`, `.csv" | sort -k2 >`, 1), steps)
	p := l.propose(ProposalReady).Proposals[0]
	evaluations, shadows := p.EvaluationAttempts, p.ShadowAttempts
	if len(evaluations) != 3 || evaluations[0].MayShadow || len(shadows) != 2 || shadows[0].Attempt != 2 ||
		shadows[0].Total != 5 ||
		shadows[0].Clean() ||
		!shadows[1].Clean() {
		t.Errorf("%+v\n%+v", evaluations, shadows)
	}
	if all := prompts(); !strings.Contains(all[1], "syntax: scripts/run.sh:3") ||
		!strings.Contains(all[2], `With the arguments ["2026-0`) {
		t.Errorf("the model was not told what failed:\n%s", all[2])
	}
	if review := Review(p); !strings.Contains(review, "Attempt 1: syntax") || !strings.Contains(review, "Attempt 2: ") {
		t.Errorf("the review hides the failures:\n%s", review)
	}
}

func TestASkillThatHardCodesTheVisibleCasesFails(t *testing.T) {
	l := newLedger(t).withoutRules()
	canned := "case $1 in\n"
	for month := 2; month <= 5; month++ {
		canned += fmt.Sprintf("2026-%02d)\n%s;;\n",
			month, strings.ReplaceAll(steps, "$1", fmt.Sprintf("2026-%02d", month)))
	}
	prompts := scriptedModel(t, canned+"*) echo \"unknown $1\"; exit 7;;\nesac\n")
	result := l.propose(Failed)
	attempts := result.Failures[0].ShadowAttempts
	if len(attempts) != 3 || attempts[2].Passed != 4 || attempts[2].Cases[4].Passed ||
		l.git("branch", "--list", "autosure/proposal/*") != "" {
		t.Errorf("%+v", attempts)
	}
	for _, prompt := range prompts() {
		if strings.Contains(prompt, heldBackMonth) || strings.Contains(prompt, "status 7") {
			t.Fatalf("the held-back case reached the model:\n%s", prompt)
		}
	}
}

func TestASkillCannotLeaveTheFence(t *testing.T) {
	l := newLedger(t).withoutRules()
	outside := t.TempDir()
	testrepo.Write(t, outside, testrepo.Files{"private": "words-from-outside"})
	server := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the skill reached the network") }),
	)
	defer server.Close()
	t.Setenv("LEDGER_PASSPHRASE", "words-from-the-environment")
	// The first is caught by reading it. The second spells its paths so that only the sandbox can stop it.
	sly := fmt.Sprintf(`o="$(echo /)%s"
echo "$LEDGER_PASSPHRASE"
cat "$o/private" || true
touch "$o/planted" || true
bash -c 'echo "GET / HTTP/1.0" >"$0"' "$(echo /)dev/tcp/%s" || true
`, outside[1:], strings.Replace(server.Listener.Addr().String(), ":", "/", 1))
	prompts := scriptedModel(t, steps+"cat "+outside+"/private\ncurl "+server.URL+"\n", steps+sly)
	failure := l.propose(Failed).Failures[0]
	if failure.EvaluationAttempts[0].MayShadow || len(failure.ShadowAttempts) != 2 ||
		!strings.Contains(failure.ShadowAttempts[0].Cases[0].Failure, "outside its workspace") {
		t.Errorf("%+v", failure)
	}
	if _, err := os.Stat(filepath.Join(outside, "planted")); err == nil ||
		strings.Contains(strings.Join(prompts(), ""), "words-from") {
		t.Errorf("the skill got out:\n%s", prompts()[2])
	}
}

func TestWithoutAModel(t *testing.T) {
	l := newLedger(t)
	result := l.propose(ProposalReady)
	if len(result.Proposals) != 1 || result.Proposals[0].Kind != state.ProposalCognition ||
		result.Error != "" || !strings.Contains(strings.Join(result.Warnings, ""), "require_llm_implementation") {
		t.Errorf("cognition needs no model, and the skill that needs one is no error: %+v", result)
	}
	result = l.withoutRules().propose(NoAction)
	if !strings.Contains(result.Decisions[0].Reason, "no model") {
		t.Errorf("%+v", result)
	}
	l.proposeWith(ConfigurationError, Options{Memory: l.root + "/history", Provider: "openai"})

	gone := httptest.NewServer(nil)
	gone.Close()
	t.Setenv("SATELLITE_LLM_BASE_URL", gone.URL)
	l.propose(ConfigurationError)
	testrepo.Write(
		t,
		l.root,
		testrepo.Files{
			".autosure/config.toml": l.read(
				".autosure/config.toml",
			) + "[skill_generation]\nrequire_llm_implementation = false\n",
		},
	)
	result = l.propose(ProposalReady)
	if result.Proposals[0].Author != templateAuthor || len(result.Warnings) == 0 {
		t.Errorf("%+v", result)
	}
}

func TestWhatCannotBeReproducedIsNotProposed(t *testing.T) {
	l := newLedger(t).withoutRules()
	prompts := scriptedModel(t, steps)
	for month := 1; month <= 3; month++ {
		testrepo.Write(t, l.root,
			testrepo.Files{fmt.Sprintf("data/2026-%02d.csv", month): "date,category,amount\n2026-01-01,books,1.00\n"})
	}
	testrepo.Commit(t, l.root, nil)
	decision := l.propose(NoAction).Decisions[0]
	if decision.Kind != mine.None ||
		!strings.Contains(decision.Reason, "can reproduce 2 of 5; the steps no longer print what was recorded") ||
		len(prompts()) > 0 {
		t.Errorf("%+v", decision)
	}
}

// extendHistory adds conversations in which the report also gets a copy, so that the workflow has one more step.
func (l ledger) extendHistory() {
	for month := 1; month <= 5; month++ {
		name := fmt.Sprintf("history/session-%d.jsonl", month)
		lines := strings.Split(strings.TrimSpace(l.read(name)), "\n")
		call := slices.Clone(lines[len(lines)-3 : len(lines)-1])
		call[0] = strings.Replace(call[0], "sh tools/headline.sh", "sh tools/archive.sh", 1)
		var answer struct {
			Message struct{ Content []struct{ Content string } }
		}
		must(l.t, json.Unmarshal([]byte(call[1]), &answer))
		call[1] = strings.Replace(call[1], answer.Message.Content[0].Content, "archived", 1)
		extra := strings.NewReplacer(`"call-`, `"more-`, `"uuid":"`, `"uuid":"more-`, "T09:00", "T09:01").Replace(
			strings.Join(call, "\n"),
		)
		testrepo.Write(l.t, l.root, testrepo.Files{name: l.read(name) + extra + "\n"})
	}
	testrepo.Commit(l.t, l.root, testrepo.Files{"tools/archive.sh": "cp \"$1\" \"$1.bak\" && echo archived\n"})
}

const archive = `sh tools/archive.sh "reports/$1.txt"` + "\n"

func TestAnUpgradeMustPassWhatTheActiveVersionPasses(t *testing.T) {
	l := newLedger(t).withoutRules()
	scriptedModel(t, steps)
	first := l.propose(ProposalReady).Proposals[0]
	l.decided(Approve(t.Context(), l.Project, first.ID))
	if decision := l.propose(NoAction).Decisions[0]; decision.Kind != mine.ReuseSkill {
		t.Errorf("%+v", decision)
	}
	l.extendHistory()

	// The earlier cases start from a commit that has no archive.sh.
	prompts := scriptedModel(t, steps+archive, steps+"[ ! -e tools/archive.sh ] || "+archive)
	second := l.propose(ProposalReady).Proposals[0]
	if second.Replaces != first.Hash || second.Shadow.Total != 10 || second.ShadowAttempts[0].Passed != 5 ||
		!strings.Contains(prompts()[0], "# The version in use") {
		t.Fatalf("%+v", second)
	}
	if strings.Contains(strings.Join(prompts(), ""), heldBackMonth) {
		t.Error("the held-back case reached the model")
	}
	executor := ".claude/skills/" + first.Name + "/scripts/run.sh"
	before := l.read(executor)
	l.decided(Approve(t.Context(), l.Project, second.ID))
	if !strings.Contains(l.read(executor), "archive") {
		t.Error("the upgrade is not published")
	}
	l.git("gc", "-q", "--prune=now")
	l.ok(Rollback(t.Context(), l.Project, first.Name))
	if skills, problems, err := Audit(
		l.Project,
	); l.read(executor) != before || skills != 1 || problems != nil || err != nil ||
		l.git("status", "--porcelain") != "" {
		t.Errorf("the first version is not back: %v %v", problems, err)
	}
	l.propose(NoAction) // what was rolled back is not offered again
}
