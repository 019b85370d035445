//go:build outside

package testscripts

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/autosure/autosure/internal/testrepo"
)

// Between them these scenarios run, merge, apply, approve, push and fetch.
func TestOutsideOldestGit(t *testing.T) {
	testrepo.UseOldestGit(t)
	for _, topic := range []string{"loop", "parallel", "share", "learn"} {
		t.Run(topic, func(t *testing.T) { testscript.Run(t, params(topic)) })
	}
}
