package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// followed is a person's request that a checkout follow a pull request. It is kept outside the
// journal, so that a fetched journal cannot make a watcher push or post anything.
type followed struct {
	Run      state.ID `toml:"run"`
	Checkout string   `toml:"checkout"`
	Number   int64    `toml:"number"`
	URL      string   `toml:"url"`
	// Repository identifies the one that has the pull request, wherever that moves.
	Repository string  `toml:"repository"`
	Options    Options `toml:"options"`
}

const followedDir = "followed"

func followedFile(home state.Home, run state.Run) string {
	return filepath.Join(home.Dir, followedDir, run.Key()+".toml")
}

func markKeyFile(home state.Home, run state.Run) string {
	return filepath.Join(home.Dir, followedDir, run.Key()+".key")
}

// markKey gives the secret from which the marks of a run's posts are made. It outlasts a stop, as the posts do.
func markKey(home state.Home, run state.Run) ([]byte, error) {
	key, err := os.ReadFile(markKeyFile(home, run))
	if errors.Is(err, fs.ErrNotExist) {
		key = []byte(rand.Text())
		err = state.WriteFile(markKeyFile(home, run), key, true)
	}
	return key, err
}

func readFollowed(file string) (request followed, err error) {
	data, err := os.ReadFile(file)
	if err == nil {
		err = toml.Unmarshal(data, &request)
	}
	if err != nil {
		return request, fact.Error("cannot read {1}: {2}; remove it, and use autosure pr --follow again", file, err)
	}
	return request, nil
}

// PrepareFollowing opens or updates a run's pull request, notes on this machine how to follow it, and
// gives its address. One that was being followed when its process died is left as it is.
func PrepareFollowing(ctx context.Context, project *state.Project, run state.Run, options Options) (string, error) {
	if err := needSomethingKept(run); err != nil {
		return "", err
	}
	l, h, err := connectForPull(ctx, project, options)
	if err != nil {
		return "", err
	}
	if h == nil {
		return "", fault.Usage("{1} has no pull requests that autosure can follow; leave out --follow, "+
			"and give feedback with: autosure resume --message TEXT", l.remote.Name)
	}
	file := followedFile(project.Home, run)
	request, err := readFollowed(file)
	if err != nil || !run.Following.On || request.URL != run.Following.URL {
		view, err := project.Journal.View()
		if err != nil {
			return "", err
		}
		pull, err := l.publishRun(ctx, h, view, run)
		if _, pushed := errors.AsType[*PushedError](err); pushed { // The follower takes those commits in.
			pull, err = l.openRun(ctx, h, view, run)
		}
		if err == nil && pull.URL == "" {
			err = fault.Usage("the work of {1} is merged already, so there is nothing to follow", run.ID)
		}
		if err != nil {
			return "", err
		}
		request.Number, request.URL, request.Repository = pull.Number, pull.URL, h.Identity()
	}
	// The remotes are pinned, since the defaults can change while a watcher runs.
	options.Remote, options.Upstream = l.remote.Name, l.upstream.remote.Name
	request.Run, request.Checkout, request.Options = run.ID, project.Repo.Root, options
	data, err := toml.Marshal(request)
	if err == nil {
		_, err = project.Home.Make(followedDir)
	}
	if err != nil {
		return "", err
	}
	return request.URL, state.WriteFile(file, data, true)
}

// Followed lists the runs whose pull requests this checkout is still to follow.
func Followed(project *state.Project) (runs []state.ID, err error) {
	entries, _ := os.ReadDir(filepath.Join(project.Home.Dir, followedDir)) // no folder, no requests
	view, err := project.Journal.View()
	if err != nil {
		return nil, err
	}
	var failures []error
	for _, entry := range entries {
		file := filepath.Join(project.Home.Dir, followedDir, entry.Name())
		if filepath.Ext(file) != ".toml" {
			continue
		}
		request, err := readFollowed(file)
		if err != nil || request.Checkout != project.Repo.Root {
			failures = append(failures, err)
			continue
		}
		run, err := view.Run(request.Run)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			failures = append(failures, err)
		} else if run.Following.On && file == followedFile(project.Home, run) {
			runs = append(runs, run.ID)
		}
	}
	return runs, errors.Join(failures...)
}
