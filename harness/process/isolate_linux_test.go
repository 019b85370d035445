package process

import (
	"os"
	"strings"
	"testing"
)

func TestIsolatedHasItsOwnNetworkAndNoneOfOurEnvironment(t *testing.T) {
	t.Setenv("API_KEY", "dummy")
	ours, err := os.Readlink("/proc/self/ns/net")
	must(t, err)
	s := isolated(t, Isolation{Dir: t.TempDir()})
	if theirs, ok := sh(t, s, "", "readlink /proc/self/ns/net"); !ok || strings.TrimSpace(theirs) == ours {
		t.Errorf("got %q, and ours is %q", theirs, ours)
	}
	if out, ok := sh(t, s, "", "cat /proc/$PPID/environ"); strings.Contains(out, "API_KEY") {
		t.Errorf("the keeper shows our environment (%v)", ok)
	}
}

func TestIsolatedCannotChangeModesOutside(t *testing.T) {
	outside := t.TempDir() + "/file"
	write(t, outside, "")
	s := isolated(t, Isolation{Dir: t.TempDir()})
	if out, ok := sh(t, s, "", "chmod 0 "+outside+" || touch -c "+outside); ok {
		t.Errorf("it succeeded: %s", out)
	}
}
