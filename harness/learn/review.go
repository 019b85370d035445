package learn

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// Title says in a line what approving a proposal would do.
func Title(p state.Proposal) string {
	switch {
	case p.AddsLine():
		return "Add a line to " + p.Document
	case p.Replaces != "":
		return "Upgrade the skill " + p.Name
	}
	return "Add the skill " + p.Name
}

// Standing gives a proposal's state in words.
func Standing(p state.Proposal) string {
	if p.RolledBack != nil {
		return "rolled back"
	}
	return string(p.State)
}

// Review gives a proposal's whole review as Markdown in which no foreign text can format, link,
// mention or close anything. Beyond the proposed text it quotes no history, so it can be published.
func Review(p state.Proposal) string { return review(p, report.Inert) }

func oneLine(s string) string { return text.Line(s, 2000) }

// LocalReview is the review for a terminal. It adds what only this clone has: the evidence in its
// own words, and the files that would be published.
func LocalReview(repo *git.Repo, p state.Proposal) string {
	out := review(p, oneLine)
	// Both additions are missing in a clone that only fetched the journal, and the review stands without them.
	quotes, _ := history.Quotes(repo, p.Evidence)
	if len(quotes) > 0 {
		out += "\nEvidence (private to this clone):\n\n"
		for _, quote := range quotes[:min(len(quotes), 8)] {
			out += fmt.Sprintf("- %s %s: %s\n", quote.When.Local().Format("2006-01-02"), quote.Source,
				text.Line(quote.Text, 200))
		}
	}
	if pkg, err := registry.Tested(repo, p); err == nil {
		for _, name := range pkg.Paths() {
			content := strings.ReplaceAll("\n"+strings.TrimSpace(text.Plain(string(pkg[name]))), "\n", "\n  | ")
			out += "\n" + oneLine(path.Join(p.Folders[0], p.Name, name)) + ":" + content + "\n"
		}
	}
	return out
}

// sheet writes a review. Foreign text passes through safe, and never starts a line.
type sheet struct {
	strings.Builder
	safe func(string) string
}

func (s *sheet) item(label, value string) {
	if value != "" {
		fmt.Fprintf(s, "- %s: %s\n", label, s.safe(value))
	}
}

func review(p state.Proposal, safe func(string) string) string {
	s := &sheet{safe: safe}
	fmt.Fprintf(s, "## %s\n\n", safe(Title(p)))
	s.item("Proposal", fmt.Sprintf("%s (%s)", p.ID, Standing(p)))
	s.item("Problem", p.Problem)
	s.item("Why", p.Reason)
	if p.AddsLine() {
		s.item("Document", p.Document)
		s.item("Text", cmp.Or(p.Text, "(only in the clone that proposed it)"))
	}
	if p.Kind == state.ProposalCognition {
		s.item("Confidence", fmt.Sprintf("%.2f", p.Confidence))
	}
	for _, permission := range p.Permissions {
		s.item("Permission", "it "+permission)
	}
	if p.IsPersonal() {
		s.item("Privacy", "this tells of a person, and goes in a pull request only if you confirm it")
	}
	s.item("Proof", proof(p))
	s.item("Evidence",
		fmt.Sprintf("%d from history (%s)", len(p.Evidence), text.Line(strings.Join(p.Evidence, ", "), 112)))
	s.item("Written by", p.Author)
	s.item("Published in", strings.Join(packageDirs(p.Folders, p.Name), ", "))
	s.item("Pull request", p.PullRequest)
	s.decided("Decided", p.Decided)
	s.decided("Rolled back", p.RolledBack)
	s.tests(p)
	return s.String()
}

// proof says how far a proposal's tests can be trusted.
func proof(p state.Proposal) string {
	if p.Shadow == nil {
		return ""
	}
	kind := "executed on recorded cases"
	if p.Shadow.Proof == state.ProofJudged {
		kind = "judged by " + p.Shadow.Judge + " on recorded conversations, and not run"
	}
	if p.Replay != nil {
		kind += "; replayed on recorded rounds"
	}
	return kind
}

func (s *sheet) decided(label string, d *state.Decided) {
	if d != nil && !d.At.IsZero() {
		s.item(label, strings.TrimSuffix(fmt.Sprintf("by %s on %s: %s", d.By, d.At.Format("2006-01-02"), d.Reason),
			": "))
	}
}

func (s *sheet) tests(p state.Proposal) {
	if p.Evaluation == nil || p.Shadow == nil {
		return
	}
	fmt.Fprintf(s, "\nEvaluation: %.2f\n", p.Evaluation.Score)
	for _, warning := range p.Evaluation.Warnings {
		s.item("Warning", warning)
	}
	fmt.Fprintf(s, "\nShadow: %d of %d cases passed\n", p.Shadow.Passed, p.Shadow.Total)
	for i, c := range p.Shadow.Cases {
		s.item(fmt.Sprintf("Case %d", i+1), caseLine(c).String())
	}
	repairs := len(p.EvaluationAttempts) - 1
	if repairs > 0 {
		fmt.Fprintf(s, "\nFailed attempts before this one: %d\n", repairs)
		s.failures(p.EvaluationAttempts, p.ShadowAttempts)
	}
	r := p.Replay
	if r != nil {
		fmt.Fprintf(s, "\nReplay of recorded rounds: %d\n", r.Rounds)
		s.item("With the skill", fmt.Sprintf("%d succeeded, %d tokens", r.With.Succeeded, r.With.Tokens))
		s.item("Without it", fmt.Sprintf("%d succeeded, %d tokens", r.Without.Succeeded, r.Without.Tokens))
	}
}

func (s *sheet) failures(evaluations []state.Evaluation, shadows []state.Shadow) {
	for _, evaluation := range evaluations {
		label := fmt.Sprintf("Attempt %d", evaluation.Attempt)
		for _, failure := range evaluation.Failures {
			s.item(label, failure)
		}
		for _, run := range shadows {
			for _, c := range run.Cases {
				if run.Attempt == evaluation.Attempt && !c.Passed {
					s.item(label, caseLine(c).String())
				}
			}
		}
	}
}

func caseLine(c state.ShadowCase) *fact.Fact {
	line := fact.Of("{1} {2}", c.ID, cmp.Or(c.Words(), fact.Of("passed")))
	if c.HeldBack {
		line = fact.Of("{1} (held back from the author)", line)
	}
	if c.Inherited {
		line = fact.Of("{1} (from the active version)", line)
	}
	return line
}
