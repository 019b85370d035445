package web

import (
	"maps"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/learn/evaluation"
	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/learn/shadow"
	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// background is what a proposal's ids and scores stand for. The journal holds none of it, so most
// is missing in a clone that only fetched the proposal.
type background struct {
	// Description is what the skill says of itself.
	Description string
	Requests    []request
	Cases       []caseView
}

// request is an occasion that led to a proposal: what the person said, and what was then done.
type request struct {
	When       time.Time
	Source     history.Source
	Said, Done string
}

// caseView is a test case with what it put in and what it compared.
type caseView struct {
	state.ShadowCase
	// Args, Lines and Files are a script's arguments, and the output and the changed files that it had to match.
	Args         string
	Lines, Files []string
	// Request and Steps are the recorded work that instructions were judged on. Others must not attract the skill.
	Request       string
	Steps, Others []string
	// OfLesson says that one line was judged, which only had to agree with the steps.
	OfLesson bool
}

func backgroundOf(repo *git.Repo, p state.Proposal) (b background, err error) {
	if pkg, err := registry.Tested(repo, p); err == nil {
		b.Description = evaluation.Description(string(pkg["SKILL.md"]))
	}
	b.Requests, err = requestsOf(repo, p.Evidence)
	if err != nil || p.Shadow == nil {
		return b, err
	}
	suite, _, err := shadow.Load(repo, p.ID)
	for _, result := range p.Shadow.Cases {
		c := caseOf(suite, result)
		c.OfLesson = p.Kind == state.ProposalLesson
		b.Cases = append(b.Cases, c)
	}
	return b, err
}

func requestsOf(repo *git.Repo, evidence []string) (requests []request, err error) {
	quotes, err := history.Quotes(repo, evidence)
	if err != nil || len(quotes) == 0 {
		return nil, err
	}
	slices.SortFunc(quotes, func(a, b history.Record) int { return b.When.Compare(a.When) })
	log, err := history.Load(repo, history.Options{Since: quotes[len(quotes)-1].When.Add(-24 * time.Hour)})
	if err != nil {
		return nil, err
	}
	for _, quote := range quotes {
		r := request{When: quote.When, Source: quote.Source, Said: quote.Text}
		if quote.Kind != history.Said && quote.Kind != history.Noted {
			r.Said, r.Done = saidBefore(log.Records, quote), quote.Text
		}
		requests = append(requests, r)
	}
	return requests, nil
}

// saidBefore gives the person's last message ahead of a step in its conversation.
func saidBefore(records []history.Record, step history.Record) string {
	at := slices.IndexFunc(records, func(r history.Record) bool { return r.ID == step.ID })
	for ; at >= 0 && records[at].Conversation == step.Conversation && !step.Unasked; at-- {
		if records[at].Kind == history.Said {
			return records[at].Text
		}
	}
	return ""
}

func caseOf(suite shadow.Suite, result state.ShadowCase) caseView {
	v := caseView{ShadowCase: result}
	for _, c := range suite.Cases {
		if c.ID == result.ID {
			v.Args, v.Lines, v.Files = shell.Join(c.Args), c.Lines, slices.Sorted(maps.Keys(c.Changes))
		}
	}
	if suite.Hearing == nil {
		return v
	}
	at := slices.IndexFunc(suite.Hearing.Occasions, func(o shadow.Occasion) bool { return o.ID == result.ID })
	if at < 0 {
		v.Others = suite.Hearing.Decoys()
		return v
	}
	v.Request, v.Steps = suite.Hearing.Occasions[at].Request, suite.Hearing.Occasions[at].Done
	return v
}
