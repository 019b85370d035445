package harness

import (
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/autosure/autosure/state"
)

// statusFile keeps .autosure/status.json up to date, without ever making a round wait for it.
type statusFile struct {
	project     *state.Project
	stale, stop chan struct{}
	stopped     chan struct{}
}

func newStatusFile(project *state.Project, writable bool) *statusFile {
	f := &statusFile{
		project: project, stale: make(chan struct{}, 1), stop: make(chan struct{}),
		stopped: make(chan struct{}),
	}
	go func() {
		defer close(f.stopped)
		if !writable {
			return
		}
		defer f.write()
		for {
			select {
			case <-f.stop:
				return
			case <-f.stale:
			}
			began := time.Now()
			f.write()
			// Pausing 50 times as long as a write took keeps this under 2% of one core.
			rest := max(100*time.Millisecond, 50*time.Since(began))
			select {
			case <-f.stop:
			case <-time.After(rest):
			}
		}
	}()
	return f
}

func (f *statusFile) changed() {
	select {
	case f.stale <- struct{}{}:
	default:
	}
}

// write gives up quietly: the file is a copy of what `autosure status` says, and that reports errors.
func (f *statusFile) write() {
	overview, err := f.project.Overview(false)
	if err != nil {
		return
	}
	if data, err := json.MarshalIndent(overview, "", "  "); err == nil {
		_ = state.WriteFile(filepath.Join(f.project.Repo.Root, state.Folder, "status.json"), append(data, '\n'), false)
	}
}

func (f *statusFile) close() {
	close(f.stop)
	<-f.stopped
}
