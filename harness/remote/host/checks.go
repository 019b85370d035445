package host

import (
	"context"

	"github.com/autosure/autosure/state/fact"
)

// Check is a CI job or a commit status that has failed, or has not ended yet.
type Check struct {
	Name    string
	Pending bool
	// Summary is what it says of itself.
	Summary string

	// job is set where the host may have its log, and project where that is not the pull request's.
	job, project int64
	// page is where the host's web pages show it. It is never fetched.
	page string
}

// Checks gives the latest checks of a pull request's head commit, less those that passed, were skipped or cancelled.
func (h *Host) Checks(ctx context.Context, pull int64, commit string) ([]Check, error) {
	checks, err := h.api.checks(ctx, pull, commit)
	return checks, h.explain(fact.Of("read the checks of pull request {1}", pull), err)
}

// Log gives a failed check's log, or "" if the host has none for this token. The address that a status
// gives for its details is never fetched, because whoever posts a status chooses it.
func (h *Host) Log(ctx context.Context, commit string, check Check) (string, error) {
	log, err := h.api.log(ctx, commit, check)
	if withheld(err) {
		return "", nil
	}
	return log, h.explain(fact.Of("read the log of a check"), err)
}
