package state_test

import (
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/templates"
)

func TestStoredFactsAreRedactedAndCanBeWordedLater(t *testing.T) {
	const token = "ghp_" + "R4nd0mT0k3nW1thEn0ughEntr0pyAb9Xy7Qz"
	repo, err := git.Open(testrepo.New(t, nil))
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	round := state.Round{N: 1, Verdict: state.Reverted}
	round.Explain(fact.Join(fact.Of("It edits {1}.", []string{token}), fact.Of("The agent asks: {1}", "")), nil)
	journal := state.Open(repo)
	err = journal.Append(func(tx *state.Tx) error {
		tx.PutRound("fast", round)
		return tx.Record(state.Event{Kind: state.EventRound, Subject: "A round"})
	})
	if err != nil {
		t.Fatal(err)
	}
	view, _ := journal.View()
	stored, err := view.Round("fast", 1)
	if err != nil {
		t.Fatal(err)
	}
	chinese := stored.Words().In(templates.Chinese)
	if strings.Contains(chinese+stored.Detail, token) || !strings.HasPrefix(chinese, "它修改了 ") ||
		stored.Words().String() != stored.Detail {
		t.Errorf("got %q beside %q", chinese, stored.Detail)
	}
}

func TestWithinShortensTheQuotedTextAndKeepsOurWords(t *testing.T) {
	output := strings.Repeat("a line of output ", 100)
	short := state.Within(fact.Of("{1}; install git {2} or newer", fact.Verbatim(output), "2.30"), state.Brief, 200)
	if english := short.String(); len(english) > 200 || !strings.HasSuffix(english, "…; install git 2.30 or newer") {
		t.Errorf("got %q", english)
	}
	if chinese := short.In(templates.Chinese); !strings.HasSuffix(chinese, "…”；请安装 git 2.30 或更高版本") {
		t.Errorf("got %q", chinese)
	}
}

func TestWithinRedactsASecretThatOnlyTheWholeShows(t *testing.T) {
	const secret = "k3Jx9QmZp2Lw8RtY"
	told := state.Within(fact.Of("{1}: {2}", "Authorization", "Bearer "+secret), state.Brief, 200)
	split := state.Within(fact.Of("{1} {2}", "mysql --password", secret), state.Brief, 200)
	for _, language := range []templates.Language{templates.English, templates.Chinese} {
		if words := fact.Join(told, split).In(language); strings.Contains(words, secret) {
			t.Errorf("got %q", words)
		}
	}
}
