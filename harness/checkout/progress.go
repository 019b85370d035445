package checkout

import (
	"context"
	"slices"

	"github.com/autosure/autosure/state/git"
)

// progress sorts the changes of a move by what their paths hold now.
type progress struct {
	waiting []git.Change // the old content
	done    []git.Change // the new content
	torn    []git.Change // nothing, or the start of the new content: git removes a file, and then writes it
	foreign []git.Change // a person's edit
}

func (p *progress) add(change git.Change, now git.Entry, torn func(git.Change) bool) {
	switch {
	case now.Hash == change.Old && now.Mode == change.OldMode:
		p.waiting = append(p.waiting, change)
	case now.Hash == change.New:
		p.done = append(p.done, change)
	case torn(change):
		p.torn = append(p.torn, change)
	default:
		p.foreign = append(p.foreign, change)
	}
}

func (p *progress) begun() bool { return len(p.done)+len(p.torn) > 0 }

// changed lists the paths that no longer hold the old content.
func (p *progress) changed() []string { return pathsOf(slices.Concat(p.done, p.torn, p.foreign)) }

// observation is how far the checkout has come through a move.
type observation struct {
	files, index progress
	working      *git.WorkingFiles
}

func (o *observation) close() { o.working.Close() }

// look reads the move's paths in the index and on disk.
func (m *move) look(ctx context.Context) (*observation, error) {
	entries, err := m.repo.IndexEntries(ctx, m.index)
	if err != nil {
		return nil, err
	}
	working, err := m.repo.ReadFiles(ctx, m.files)
	if err != nil {
		return nil, err
	}
	now := &observation{working: working}
	for _, change := range m.index {
		now.index.add(change, entries[change.Path].Entry, func(git.Change) bool { return false })
	}
	for _, change := range m.files {
		now.files.add(change, working.Entries[change.Path], m.torn)
	}
	return now, nil
}

func (m *move) torn(change git.Change) bool {
	_, err := m.repo.Lstat(change.Path)
	return err != nil || m.repo.Torn(change)
}
