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
