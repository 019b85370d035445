package remote

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// FollowEvery is how often a watcher should call Follow.
const FollowEvery = 5 * time.Minute

// awaited says where a person on this machine asked for a proposal's pull request. It is kept
// outside the journal, so that a fetched journal cannot make a watcher contact anything.
type awaited struct {
	Remote string `toml:"remote"`
	Base   string `toml:"base"`
}

const awaitedDir = "pulls"

func awaitedFile(home state.Home, id string) string {
	return filepath.Join(home.Dir, awaitedDir, url.PathEscape(id)+".toml")
}

func remember(home state.Home, id string, where awaited) error {
	data, err := toml.Marshal(where)
	if err != nil {
		return err
	}
	if _, err := home.Make(awaitedDir); err != nil {
		return err
	}
	return state.WriteFile(awaitedFile(home, id), data, false)
}

// Follow learns what became of the pull requests that a person opened from this machine, and gives
// the proposals that were newly applied or rejected. While none is pending it contacts nothing.
// It sends nothing, and leaves the remote's journal alone.
func Follow(ctx context.Context, project *state.Project) (decided []state.Proposal, err error) {
	places, err := stillAwaited(project)
	failures := []error{err}
	for where, ids := range places {
		var trouble *fact.Fact
		say := func(line *fact.Fact) { trouble = fact.Lines(trouble, line) }
		l, err := connect(ctx, project, Options{Remote: where.Remote, Base: where.Base, Say: say})
		if err != nil {
			failures = append(failures, err)
			continue
		}
		more, err := l.learn(ctx, func(p state.Proposal) bool { return ids[p.ID] })
		if err == nil && len(more) == 0 && trouble != nil {
			err = trouble.Err()
		}
		decided, failures = append(decided, more...), append(failures, err)
	}
	return decided, errors.Join(failures...)
}

// stillAwaited groups the pending proposals by where they wait, and forgets the decided ones.
func stillAwaited(project *state.Project) (map[awaited]map[string]bool, error) {
	if files, _ := os.ReadDir(filepath.Join(project.Home.Dir, awaitedDir)); len(files) == 0 {
		return nil, nil
	}
	view, err := project.Journal.View()
	if err != nil {
		return nil, err
	}
	proposals, err := view.Proposals()
	places := map[awaited]map[string]bool{}
	for _, p := range proposals {
		file := awaitedFile(project.Home, p.ID)
		if p.State != state.ProposalPending {
			_ = os.Remove(file) // Most were never awaited.
			continue
		}
		var where awaited
		data, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err = errors.Join(err, toml.Unmarshal(data, &where)); err != nil {
			return nil, fact.Error("cannot read {1}: {2}; remove it, and use autosure sync", file, err)
		}
		if places[where] == nil {
			places[where] = map[string]bool{}
		}
		places[where][p.ID] = true
	}
	return places, err
}
