package learn

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
)

var wordings = []string{"the bot left notes, deal with them", "answer the new remarks", "go through the review again"}

// reviews is a history in which a review is answered three times, in other words each time.
func reviews(t *testing.T, last string) (ledger, map[string][]string) {
	files := testrepo.Files{}
	var requests []string
	for i, wording := range wordings {
		view, push := fmt.Sprintf("gh pr view %d --comments", i+1), fmt.Sprintf("%s fix-%d", last, i+1)
		files[fmt.Sprintf("memory/%d.jsonl", i)] = talk(i+1, wording, view, push)
		requests = append(requests, "{"+cite(wording, "Answer a review")+", "+
			list("steps", "{"+cite(view, "Read the comments")+"}", "{"+cite("ran: "+push, "Push")+"}")+"}")
	}
	return newWorkspace(t, files), map[string][]string{
		"read":  {"{" + list("requests", requests...) + `, "rules": []}`},
		"tasks": {`{"tasks": [{"name": "answer-review", "members": [1, 2, 3]}]}`},
		"write": {skillWith("Read the comments with `gh pr view <number> --comments`.")},
		"pick":  {`{"picked": [@(the bot left notes)]}`},
		"cover": {covered},
	}
}

const covered = `{"verdicts": [{"number": 1, "verdict": "covered", "quote": "Read the comments"},
	{"number": 2, "verdict": "covered", "quote": "Fix what is fair"}]}`

func skillWith(step string) string {
	return fmt.Sprintf(`{"description": "Answers the comments of a review on a pull request.",
		"steps": [%q, "Fix what is fair, and push."]}`, step)
}

func TestARecurringRequestBecomesAJudgedSkill(t *testing.T) {
	l, replies := reviews(t, "git push origin")
	model := serveReader(t, replies)
	result := l.learn(ProposalReady)
	p := result.Proposals[0]
	if len(result.Proposals) != 1 || len(result.Decisions) != 1 || p.Shadow.Proof != state.ProofJudged ||
		!slices.Equal(p.Permissions, []string{"publishes or deploys (git push)", "uses the network"}) {
		t.Fatalf("%+v", result)
	}
	if review := LocalReview(l.Repo, p); !strings.Contains(review, "- Proof: judged by compatible/default") ||
		!strings.Contains(review, "- Permission: it publishes") {
		t.Errorf("%s", review)
	}
	if author := model.prompts("write")[0]; strings.Contains(author, wordings[0]) ||
		!strings.Contains(author, wordings[1]) {
		t.Errorf("the author should see all but the held-back occasion:\n%s", author)
	}
	if strings.Contains(l.git("log", "-p", "autosure/state"), "remarks") {
		t.Error("the journal quotes history")
	}
	if asked, again := model.count(), l.learn(ProposalReady); again.New != 0 || model.count() != asked {
		t.Errorf("a second run did new work: %+v", again)
	}
	l.decided(Approve(t.Context(), l.Project, p.ID))
	if decision := l.learn(NoAction).Decisions[0]; decision.Kind != mine.ReuseSkill {
		t.Errorf("%+v", decision)
	}

	// An edit is judged again, and must declare what it needs.
	const file = ".agents/skills/answer-review/SKILL.md"
	published := l.read(file)
	testrepo.Commit(t, l.root,
		testrepo.Files{file: strings.Replace(published, "and push.", "then `docker build .`", 1)})
	_, err := Validate(t.Context(), l.Project, p.Name)
	if err == nil || !strings.Contains(err.Error(), "not declared") {
		t.Errorf("got %v", err)
	}
	testrepo.Commit(t, l.root, testrepo.Files{file: strings.Replace(published, "and push.", "and push once.", 1)})
	l.ok(Validate(t.Context(), l.Project, p.Name))
}

func TestASkillThatOnlyNamesTheSameCommandsDoesNotStandForARequest(t *testing.T) {
	l, replies := reviews(t, "git push origin")
	testrepo.Commit(t, l.root,
		testrepo.Files{".claude/commands/release.md": "Check `gh pr view`, tag, then `git push origin`.\n"})
	serveReader(t, replies)
	decisions := l.learn(ProposalReady).Decisions
	if len(decisions) != 2 || decisions[0].Name != "answer-review" || decisions[1].Kind != mine.ReuseSkill {
		t.Errorf("%+v", decisions)
	}
}

func TestASkillOfInstructionsThatFailsIsNotProposed(t *testing.T) {
	for _, c := range []struct{ question, reply, want string }{
		{"pick", `{"picked": []}`, "not picked out"},
		{"pick", `{"picked": [1, 2, 3, 4]}`, "picked out by the description too"},
		{"cover", strings.ReplaceAll(covered, "Fix what is fair", "words that it lacks"), "steps that the skill lacks"},
		{"cover", `{"verdicts": [{"number": 1, "verdict": "contradicted"}]}`, "done otherwise"},
		{"write", skillWith("Read https://elsewhere.invalid/rules"), "which history does not"},
		{"write", skillWith("Log in with ghp" + "_" + strings.Repeat("aB3dE5gH7jK9", 3)), "secret"},
		{"write", skillWith("Run !`make`"), "inline command"},
	} {
		l, replies := reviews(t, "git push origin")
		replies[c.question] = []string{c.reply}
		model := serveReader(t, replies)
		if result := l.learn(Failed); !strings.Contains(result.Error, c.want) {
			t.Errorf("got %q, want %q", result.Error, c.want)
		}
		if strings.Contains(strings.Join(model.prompts("write"), ""), wordings[0]) {
			t.Errorf("%s: the held-back request reached the author", c.want)
		}
	}
}

func TestSudoAndSecretsRuleASkillOut(t *testing.T) {
	for last, written := range map[string]string{
		"sudo make":       skillWith("Build."),
		"git push origin": skillWith("Run `sudo make`."),
		"make":            `{"description": "Answers reviews.", "steps": ["Log in."], "needs": ["secret"]}`,
	} {
		l, replies := reviews(t, last)
		replies["write"] = []string{written}
		serveReader(t, replies)
		if decision := l.learn(NoAction).Decisions[0]; !strings.Contains(decision.Reason, "risky permissions") {
			t.Errorf("%s: %+v", last, decision)
		}
	}
}

const lesson = "Resolve each thread after answering it."

// teach has the model find a lesson about the skill answer-review in a new note.
func teach(l ledger, replies map[string][]string) {
	testrepo.Write(l.t, l.root,
		testrepo.Files{"memory/2026-01-09.md": "- Lesson: threads stayed open; resolve them.\n"})
	replies["read"] = []string{
		"{" + list("rules", rule("threads stayed open", "Resolve threads.", "work", "standing")) + "}",
	}
	replies["rules"] = []string{`{"rules": [{"members": [1], "skill": "answer-review"}]}`}
	replies["lessons"] = []string{`{"lessons": [{"members": [1], "text": "` + lesson + `"}]}`}
	replies["cover"] = []string{`{"verdicts": [{"number": 1, "verdict": "covered", "quote": "Resolve each thread"}]}`}
	serveReader(l.t, replies)
}

func TestALessonIsALineForAPersonsSkill(t *testing.T) {
	const own = "Read the comments, and fix them.\n"
	for _, file := range []string{"skills/answer-review/SKILL.md", ".claude/commands/answer-review.md"} {
		l := newWorkspace(t, testrepo.Files{file: own})
		teach(l, map[string][]string{})
		result := l.learn(ProposalReady)
		if lines(result) != file+": "+lesson || result.Decisions[0].Kind != mine.UpgradeSkill {
			t.Fatalf("%+v", result)
		}
		if again := l.learn(ProposalReady); again.New != 0 || len(again.Proposals) != 1 {
			t.Errorf("%+v", again)
		}
		id := result.Proposals[0].ID
		l.decided(Approve(t.Context(), l.Project, id))
		if got := l.read(file); got != own+"\n## Learned\n\n- "+lesson+"\n" {
			t.Errorf("got %q", got)
		}
		if _, problems, _ := Audit(l.Project); problems != nil {
			t.Errorf("the skill should stay the person's: %q", problems)
		}
		l.ok(Rollback(t.Context(), l.Project, id))
		l.learn(NoAction)
		if l.read(file) != own {
			t.Errorf("got %q", l.read(file))
		}
	}
}

func TestALessonIsANewVersionOfAPublishedSkill(t *testing.T) {
	l, replies := reviews(t, "git push origin")
	serveReader(t, replies)
	first := l.learn(ProposalReady).Proposals[0]
	l.decided(Approve(t.Context(), l.Project, first.ID))
	teach(l, maps.Clone(replies))
	second := l.learn(ProposalReady).Proposals[0]
	l.decided(Approve(t.Context(), l.Project, second.ID))
	_, problems, _ := Audit(l.Project)
	if second.Replaces != first.Hash || problems != nil ||
		!strings.Contains(l.read(".claude/skills/answer-review/SKILL.md"), lesson) {
		t.Errorf("%+v %q", second, problems)
	}
	l.learn(NoAction)
}

func TestAMishapTeachesASkillFromTheSecondOccasion(t *testing.T) {
	for _, c := range []struct {
		days  int
		rules []string
		want  string
	}{
		{1, nil, ""},
		{2, nil, ".claude/commands/answer-review.md: " + lesson},
		{2, []string{rule("stayed open on day 1", "Resolve all.", "work", "standing")}, "AGENTS.md: Resolve all."},
	} {
		files := testrepo.Files{".claude/commands/answer-review.md": "Read the comments.\n"}
		var requests []string
		for day := 1; day <= c.days; day++ {
			words := fmt.Sprintf("stayed open on day %d", day)
			files[fmt.Sprintf("memory/%d.jsonl", day)] = talk(day, "/answer-review; the threads "+words)
			pitfalls := list("pitfalls", "{"+cite(words, "Resolve threads.")+"}")
			requests = append(requests, "{"+cite(words, "Answer a review")+", "+pitfalls+"}")
		}
		l := newWorkspace(t, files)
		serveReader(t, map[string][]string{
			"read":    {"{" + list("rules", c.rules...) + ", " + list("requests", requests...) + "}"},
			"rules":   {each(1)},
			"tasks":   {`{"tasks": [{"members": [1, 2], "skill": "answer-review"}]}`},
			"lessons": {`{"lessons": [{"members": [1, 2], "text": "` + lesson + `"}]}`},
			"cover": {`{"verdicts": [{"number": 1, "verdict": "covered", "quote": "Resolve each thread"},
				{"number": 2, "verdict": "covered", "quote": "Resolve each thread"}]}`},
		})
		result := Propose(t.Context(), l.Project, Options{Memory: l.root + "/memory"})
		if lines(result) != c.want || result.Error != "" {
			t.Errorf("want %q, got %+v", c.want, result)
		}
	}
}

func TestALessonAboutAPersonIsPersonal(t *testing.T) {
	for _, mark := range []string{`"about": "user"`, `"personal": true`} {
		l, replies := newWorkspace(t, testrepo.Files{"skills/answer-review/SKILL.md": "Read.\n"}), map[string][]string{}
		teach(l, replies)
		replies["read"][0] = strings.Replace(replies["read"][0], `"about": "work"`, mark, 1)
		if p := l.learn(ProposalReady).Proposals[0]; p.Kind != state.ProposalLesson || !p.IsPersonal() {
			t.Errorf("%s: %+v", mark, p)
		}
	}
}

func TestASkillThatTellsOfAPersonIsPersonal(t *testing.T) {
	for name, c := range map[string]struct {
		about, step string
		want        bool
	}{
		"nothing personal":           {"work", "Read the comments.", false},
		"a fact about the user":      {"user", "Read the comments.", true},
		"a phone number in its text": {"work", "Read the comments, then ring +1 555 010 0199.", true},
	} {
		l, replies := reviews(t, "git push origin")
		rules := list("rules", rule(wordings[1], "The user reviews at night.", c.about, "correction"))
		replies["read"][0] = strings.Replace(replies["read"][0], `"rules": []`, rules, 1)
		replies["write"] = []string{skillWith(c.step)}
		serveReader(t, replies)
		if p := l.learn(ProposalReady).Proposals[0]; p.Kind != state.ProposalSkill || p.IsPersonal() != c.want {
			t.Errorf("%s: %+v", name, p)
		}
	}
}

func TestASkillInTheHomeFolderIsReusedAndLeftAlone(t *testing.T) {
	for _, file := range []string{
		".claude/skills/answer-review/SKILL.md", ".agents/skills/answer-review/SKILL.md",
		".openclaw/skills/answer-review/SKILL.md", ".codex/prompts/answer-review.md",
		".openclaw/plugin-skills/answer-review/SKILL.md",
	} {
		l, replies := reviews(t, "git push origin")
		testrepo.Write(t, os.Getenv("HOME"), testrepo.Files{file: "Read the comments.\n"})
		serveReader(t, replies)
		if decision := l.learn(NoAction).Decisions[0]; decision.Kind != mine.ReuseSkill {
			t.Errorf("%s: %+v", file, decision)
		}
		teach(l, maps.Clone(replies))
		if decision := l.learn(NoAction).Decisions[0]; !strings.Contains(decision.Reason, "outside the repository") {
			t.Errorf("%s: %+v", file, decision)
		}
	}
}
