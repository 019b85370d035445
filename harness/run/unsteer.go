package run

import (
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// Unsteer takes back a piece of guidance, which it names by its words. Spacing does not count.
type Unsteer struct{ Text string }

func (e Unsteer) apply(t *transition) {
	words := strings.Fields(e.Text)
	left := slices.DeleteFunc(slices.Clone(t.Steer), func(piece string) bool {
		return slices.Equal(strings.Fields(piece), words)
	})
	if len(left) == len(t.Steer) {
		t.do(Refuse{fault.Usage("{1} has no guidance in just these words, so nothing changed", t.ID)})
		return
	}
	t.Steer = left
	t.do(Reply{fact.Of("Later rounds of {1} no longer get this guidance.", t.ID)})
}
