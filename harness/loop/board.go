package loop

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

const showEvery = 100 * time.Millisecond

// board holds what is being done for each round. Writing to it is cheap; a separate goroutine shows it.
type board struct {
	mu      sync.Mutex
	rounds  map[int]state.Activity
	changed chan struct{}
}

func newBoard() *board {
	return &board{rounds: map[int]state.Activity{}, changed: make(chan struct{}, 1)}
}

// set says what is being done for a round, or with zero outside any. Nothing takes the round off the board.
func (b *board) set(round int, doing string) { b.put(round, doing, nil) }

// wait is set for a round that waits.
func (b *board) wait(round int, until *fact.Fact) { b.put(round, until.String(), until) }

func (b *board) put(round int, doing string, facts *fact.Fact) {
	b.mu.Lock()
	defer b.mu.Unlock()
	activity, shown := b.rounds[round]
	switch {
	case doing == "" && !shown:
		return
	case doing == "":
		delete(b.rounds, round)
	case shown:
		b.rounds[round] = state.Activity{Round: round, Doing: doing, DoingFacts: facts, Since: activity.Since}
	default:
		b.rounds[round] = state.Activity{Round: round, Doing: doing, DoingFacts: facts, Since: time.Now()}
	}
	select {
	case b.changed <- struct{}{}:
	default:
	}
}

func (b *board) clear(round int) { b.set(round, "") }

func (b *board) activities() []state.Activity {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.SortedFunc(maps.Values(b.rounds), func(x, y state.Activity) int { return x.Round - y.Round })
}

// show hands the board to the host after each change, at a pace that eyes can follow, until ctx ends.
func (r *runner) show(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.board.changed:
		}
		activities := r.board.activities()
		for i := range activities {
			activities[i].Doing = state.Brief(activities[i].Doing, 160)
		}
		now := r.recorder.state()
		r.host.Show(state.Live{Slots: activities, Usage: now.Usage, Since: time.Now().Add(-now.Elapsed.D())})
		select {
		case <-ctx.Done():
		case <-time.After(showEvery):
		}
	}
}
