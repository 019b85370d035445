package loop

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/autosure/autosure/state"
)

// board holds what each slot is doing. Writing to it is cheap; a separate goroutine shows it.
type board struct {
	mu      sync.Mutex
	slots   []state.Activity
	changed chan struct{}
}

const showEvery = 100 * time.Millisecond

func newBoard(slots int) *board {
	return &board{slots: make([]state.Activity, slots), changed: make(chan struct{}, 1)}
}

func (b *board) set(at place, doing string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	slot := &b.slots[at.slot]
	if slot.Round != at.round || slot.Doing == "" {
		slot.Round, slot.Since = at.round, time.Now()
	}
	slot.Doing = doing
	select {
	case b.changed <- struct{}{}:
	default:
	}
}

// show hands the board to the host after each change, at a pace that eyes can follow, until ctx ends.
func (r *runner) show(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.board.changed:
		}
		r.board.mu.Lock()
		slots := slices.DeleteFunc(slices.Clone(r.board.slots), func(a state.Activity) bool { return a.Doing == "" })
		r.board.mu.Unlock()
		for i := range slots {
			slots[i].Doing = state.Brief(slots[i].Doing, 160)
		}
		r.host.Show(state.Live{Slots: slots, Usage: r.current().Usage})
		select {
		case <-ctx.Done():
		case <-time.After(showEvery):
		}
	}
}
