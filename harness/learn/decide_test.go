package learn

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/yuin/goldmark"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/learn/shadow"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
)

// offered makes a pending proposal on HEAD, as Propose does once a skill has passed. With no name it is a statement.
func (l ledger) offered(name, content string) state.Proposal {
	l.t.Helper()
	head, err := l.Repo.Resolve("HEAD")
	must(l.t, err)
	tree, err := l.Repo.TreeOf(head)
	must(l.t, err)
	p := &proposer{Project: l.Project, tester: tester{sandbox: shadow.Sandbox{Head: head}}, result: &Result{}}
	proposal := p.draft(state.ProposalCognition, "agents", content)
	if name == "" {
		proposal.Name, proposal.Document, proposal.Text = proposal.ID, "AGENTS.md", content
		tree, err = registry.Stage(l.Repo, tree, proposal)
	} else {
		entry, _ := registry.Read(l.Repo, tree, name)
		current, _ := entry.Current()
		pkg := registry.Package{
			registry.Manifest: []byte("# " + name + "\n"),
			registry.Executor: []byte("#!/bin/sh\n" + content + "\n"),
		}
		proposal = p.draft(state.ProposalSkill, name, content)
		proposal.Hash, proposal.Replaces, proposal.Folders = pkg.Hash(), current.Hash, []string{"skills"}
		proposal.Evaluation, proposal.Shadow = &state.Evaluation{
			Score:     1,
			MayShadow: true,
		}, &state.Shadow{
			Passed: 3,
			Total:  3,
		}
		tree, err = registry.StageSkill(l.Repo, tree, proposal, pkg)
	}
	must(l.t, err)
	must(l.t, p.offer(proposal, tree))
	return proposal
}

// refuses requires an approval to fail for the given reason, and to change nothing.
func (l ledger) refuses(p state.Proposal, reason string) {
	l.t.Helper()
	look := func() string {
		return l.git("for-each-ref") + l.git("status", "--porcelain", "--ignored") + l.git("diff", "HEAD")
	}
	before := look()
	if _, err := Approve(l.t.Context(), l.Project, p.ID); err == nil || !strings.Contains(err.Error(), reason) ||
		look() != before {
		l.t.Errorf("want a refusal with %q that changes nothing, got %v", reason, err)
	}
}

func TestRollingBackWhatAnotherBranchHasSaysSo(t *testing.T) {
	l := newLedger(t)
	p := l.offered("", "Use tabs.")
	l.decided(Approve(t.Context(), l.Project, p.ID))
	l.git("switch", "-qc", "older", "HEAD^")
	_, err := Rollback(t.Context(), l.Project, p.ID)
	if err == nil || !strings.Contains(err.Error(), "pull the branch") {
		t.Errorf("got %v", err)
	}
}

func TestApprovalCommitsOnlyItsOwnFilesAndOnlyOnce(t *testing.T) {
	l := newLedger(t)
	p := l.offered("greet", "echo one")
	testrepo.Write(t, l.root, testrepo.Files{"staged": "a", "README.md": "edited", "untracked": "c"})
	l.git("add", "staged")
	status := l.git("status", "--porcelain")
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() {
			if _, err := Approve(t.Context(), l.Project, p.ID); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if files := l.git(
		"diff", "--name-only", p.Branch+"^", "HEAD",
	); files != ".autosure/registry/greet.toml\nskills/greet/SKILL.md\nskills/greet/scripts/run.sh" ||
		l.git("status", "--porcelain") != status || l.git("rev-list", "--count", p.Branch+"..HEAD") != "1" ||
		l.git("rev-list", "--count", "autosure/state") != "2" {
		t.Errorf("committed:\n%s\nstatus:\n%s", files, l.git("status", "--porcelain"))
	}
	p, _ = Find(l.Project, p.ID)
	if p.State != state.ProposalApplied || p.Decided.By != "Test" ||
		p.Decided.Commit != l.git("rev-parse", "HEAD") {
		t.Errorf("%+v", p)
	}
}

func TestApprovalRefusesWhatIsInTheWay(t *testing.T) {
	const script = "skills/greet/scripts/run.sh"
	l := newLedger(t)
	p, statement := l.offered("greet", "echo one"), l.offered("", "Use tabs.")
	testrepo.Write(t, l.root, testrepo.Files{".git/info/exclude": "skills\n", script: "mine", "AGENTS.md": "edited"})
	l.git("update-index", "--assume-unchanged", "AGENTS.md")
	l.refuses(p, "in the way: "+script)
	l.refuses(statement, "in the way: AGENTS.md")
	must(t, os.RemoveAll(filepath.Join(l.root, "skills")))
	must(t, os.Symlink(t.TempDir(), filepath.Join(l.root, "skills")))
	l.refuses(p, "in the way")
	must(t, errors.Join(os.Remove(filepath.Join(l.root, "skills")),
		os.Remove(filepath.Join(l.root, ".git/info/exclude"))))

	l.git("switch", "-q", "--detach")
	l.refuses(p, "on no branch")
	l.git("switch", "-q", "main")
	l.decided(Approve(t.Context(), l.Project, p.ID))

	upgrade := l.offered("greet", "echo two")
	testrepo.Write(t, l.root, testrepo.Files{"skills/greet/SKILL.md": "my notes"})
	l.refuses(upgrade, "in the way: skills/greet/SKILL.md")
	l.git("commit", "-qam", "Edit the skill")
	l.refuses(upgrade, "edited since it was tested")
	if _, err := Rollback(t.Context(), l.Project, "greet"); !errors.Is(err, registry.ErrEdited) {
		t.Errorf("a rollback would undo the edit: %v", err)
	}
}

func TestOnlyWhatWasTestedAgainstTheActiveVersionIsApproved(t *testing.T) {
	l := newLedger(t)
	older, newer, tampered := l.offered("greet", "echo one"), l.offered(
		"greet",
		"echo two",
	), l.offered("wave", "echo three")
	l.git("switch", "-q", tampered.Branch)
	testrepo.Commit(t, l.root, testrepo.Files{"skills/wave/scripts/run.sh": "#!/bin/sh\necho four\n"})
	l.git("switch", "-q", "main")
	l.refuses(tampered, "not what was tested")
	l.decided(Approve(t.Context(), l.Project, newer.ID))
	l.refuses(older, "out of date")
	l.decided(Reject(t.Context(), l.Project, older.ID, "Too old."))
	l.refuses(older, "was rejected")
	older, _ = Find(l.Project, older.ID)
	if older.Decided.Reason != "Too old." {
		t.Errorf("%+v", older)
	}
}

func TestTwoStatementsApplyAndOneGoesBackAlone(t *testing.T) {
	l := newLedger(t)
	l.git("mv", "AGENTS.md", "CLAUDE.md")
	must(t, os.Symlink("CLAUDE.md", filepath.Join(l.root, "AGENTS.md")))
	testrepo.Commit(t, l.root, nil)
	before := l.read("AGENTS.md")
	tabs, brief, twin := l.offered("", "Use tabs."), l.offered("", "Be brief."), l.offered("", "be brief")
	for _, p := range []state.Proposal{tabs, brief, twin} {
		l.decided(Approve(t.Context(), l.Project, p.ID))
	}
	testrepo.Commit(t, l.root, testrepo.Files{"CLAUDE.md": l.read("CLAUDE.md") + "- Mine.\n"})
	l.ok(Rollback(t.Context(), l.Project, tabs.ID))
	l.ok(Rollback(t.Context(), l.Project, twin.ID))
	if got := l.read("AGENTS.md"); got != before+"\n## Learned\n\n- Be brief.\n- Mine.\n" ||
		l.git("status", "--porcelain") != "" {
		t.Errorf("%q", got)
	}
	l.refuses(tabs, "was rolled back")
}

func TestAProposalMergedByHandIsOnlyMarked(t *testing.T) {
	l := newLedger(t)
	p := l.offered("greet", "echo one")
	l.git("merge", "-q", p.Branch)
	l.decided(Approve(t.Context(), l.Project, p.ID))
	p, _ = Find(l.Project, p.ID)
	if p.State != state.ProposalApplied || l.git("rev-parse", "HEAD") != p.Commit {
		t.Errorf("%+v", p)
	}
}

func TestAnEditFailsTheAuditUntilItIsValidated(t *testing.T) {
	l := newLedger(t).withoutRules()
	scriptedModel(t, steps)
	p := l.propose(ProposalReady).Proposals[0]
	l.decided(Approve(t.Context(), l.Project, p.ID))
	executor := "/skills/" + p.Name + "/scripts/run.sh"
	tested := l.read(".agents" + executor)
	for _, edit := range []struct {
		line   string
		passes bool
	}{{"rm -f AGENTS.md\n", false}, {"echo done\n", true}} {
		testrepo.Commit(t, l.root, testrepo.Files{".agents" + executor: tested + edit.line})
		if _, problems, _ := Audit(l.Project); len(problems) != 1 {
			t.Errorf("the edit went unnoticed: %q", problems)
		}
		_, err := Validate(t.Context(), l.Project, p.Name)
		if _, problems, _ := Audit(l.Project); (err == nil) != edit.passes || (problems == nil) != edit.passes {
			t.Errorf("%q: %v, %q", edit.line, err, problems)
		}
	}
	if l.read(".claude"+executor) != tested+"echo done\n" {
		t.Error("the other copy did not get the edit")
	}
}

func TestForeignTextIsInertInAReview(t *testing.T) {
	const foreign = "Fixes #1 @someone\n# <img src=x> [a](https://example.invalid) **b** `c` \x1b[31m\n/close"
	review := Review(
		state.Proposal{
			ID:       "a",
			Kind:     state.ProposalCognition,
			Document: foreign,
			Text:     foreign,
			Reason:   foreign,
			Decided:  &state.Decided{By: foreign},
		},
	)
	var page strings.Builder
	must(t, goldmark.Convert([]byte(review), &page))
	for _, live := range []string{"#1", "@someone", "<img", "<a ", "<strong", "<code", "<h1", "omitted", "https://",
		"\x1b", "\n/close"} {
		if strings.Contains(page.String(), live) {
			t.Errorf("%q is live in:\n%s", live, &page)
		}
	}
}
