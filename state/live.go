package state

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/autosure/autosure/state/fact"
)

// Live is what a hosted run is doing at this moment. It is a private file, not part of the journal.
type Live struct {
	Slots []Activity `json:"slots"`
	// Usage includes the turns in flight.
	Usage Usage `json:"usage"`
	// Since is when the run's clock would have started, had it never been stopped.
	Since time.Time `json:"since,omitzero"`
}

// Activity is what one of a run's agents, or its checks, are doing. Round is zero outside a round.
type Activity struct {
	Round int       `json:"round"`
	Doing string    `json:"doing"`
	Since time.Time `json:"since"`
	// DoingFacts is set for a wait. All else is one word of the catalogue, or the agent's own.
	DoingFacts *fact.Fact `json:"doing_facts,omitempty"`
}

// LiveFile is where a run's host keeps its Live, as JSON.
func (h Home) LiveFile(id ID) string { return filepath.Join(h.Dir, "hosts", string(id)+".live") }

// Live gives what a run is doing. It is empty when no process hosts the run.
func (h Home) Live(id ID) (live Live) {
	if data, err := os.ReadFile(h.LiveFile(id)); err == nil && h.RunLock(id).Held() {
		_ = json.Unmarshal(data, &live) // it is replaced in one step, and only ever shown
	}
	return live
}
