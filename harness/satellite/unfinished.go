package satellite

import "github.com/autosure/autosure/state"

// Unfinished reports whether an approval or a rollback is under way, or was cut short and awaits Recover.
func Unfinished(project *state.Project) (bool, error) {
	commit, err := project.Repo.Ref(marker(project))
	return commit != "", err
}
