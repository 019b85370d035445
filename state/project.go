package state

import (
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/templates"
)

// Project is a checkout with its journal and its private folder.
type Project struct {
	Repo    *git.Repo
	Journal *Journal
	Home    Home
}

// OpenProject opens the checkout that dir lies in. It writes nothing, unless the repository has moved.
func OpenProject(dir string) (*Project, error) {
	repo, err := git.Open(dir)
	if err != nil {
		return nil, err
	}
	project := &Project{Repo: repo, Journal: Open(repo), Home: HomeOf(repo)}
	_ = project.followMove()        // what it could not record, the next command does
	_ = project.Home.RecallCopied() // a copy and a push ask again, and refuse to go on without it
	return project, nil
}

// Config reads the configuration as it stands now.
func (p *Project) Config() (config.Config, error) { return config.Load(p.Repo.Root) }

// LanguageOf gives the language in which a run is told of: the configured one, or else that of its goal.
func (p *Project) LanguageOf(view View, run Run) (templates.Language, error) {
	cfg, _ := p.Config() // A mistake in the configuration must not keep a person from reading.
	goal, err := view.Goal(run.ID)
	return templates.LanguageOf(cfg.Notify.Language, goal), err
}

// Find gives the journal as it stands, and the run that a person named: the latest when typed is empty.
func (p *Project) Find(typed string) (View, Run, error) {
	view, err := p.Journal.View()
	if err != nil {
		return view, Run{}, err
	}
	run, err := view.Find(typed)
	return view, run, err
}

// Close ends the git processes that the project started.
func (p *Project) Close() error { return p.Repo.Close() }
