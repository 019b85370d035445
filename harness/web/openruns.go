package web

import (
	"slices"
	"sync"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// openRuns finds the runs that are blocked or have work left, however old. It reads a folder of runs again
// only when that has changed.
type openRuns struct {
	mu      sync.Mutex
	byShard map[git.Hash][]state.Run
}

// in gives their ids, the latest changed first.
func (o *openRuns) in(view state.View) (ids []state.ID, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	shards, err := view.RunShards()
	if err != nil {
		return nil, err
	}
	var all []state.Run
	byShard := map[git.Hash][]state.Run{}
	for _, shard := range shards {
		runs, known := o.byShard[shard.Hash]
		if !known {
			runs, err = openIn(view, shard)
		}
		if err != nil {
			return nil, err
		}
		byShard[shard.Hash], all = runs, append(all, runs...)
	}
	o.byShard = byShard
	slices.SortFunc(all, func(a, b state.Run) int { return b.Updated.Compare(a.Updated) })
	for _, run := range all {
		ids = append(ids, run.ID)
	}
	return ids, nil
}

func openIn(view state.View, shard git.Entry) (open []state.Run, err error) {
	ids, err := view.RunsIn(shard)
	for _, id := range ids {
		// A damaged record must not hide the others.
		if run, err := view.Run(id); err == nil && (run.Active() || run.Status == state.Blocked) {
			open = append(open, run)
		}
	}
	return open, err
}
