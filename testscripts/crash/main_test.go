//go:build linux

// Package crash kills the real binary, takes away its disk and its workspace, and works in the
// repository beside it, and then checks that nothing was lost. docs/internals/measurements.md has the method.
//
// The tests run one at a time: this process adopts every orphan, which is how it knows that none is left.
package crash

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/internal/testbin"
)

var (
	killCount  = flag.Int("kills", 12, "how many kills to spread over the scenarios")
	seed       = flag.Uint64("seed", 1, "seed of the instants and of the ways to kill")
	trialCount = flag.Int("trials", 1, "how often to repeat each hazard")
	soakRounds = flag.Int("soak", 0, "how many rounds the long soak has; 0 leaves it out")
)

// inNamespace is set for a copy of this program that has mounts of its own.
const inNamespace = "CRASH_IN_NAMESPACE"

func TestMain(m *testing.M) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		fmt.Fprintln(os.Stderr, "cannot adopt orphans:", err)
		os.Exit(1)
	}
	if os.Getenv(inNamespace) != "" {
		os.Exit(m.Run()) // the parent has built the binary
	}
	testbin.Main(m)
}

// dice gives a test numbers of its own, so that -run repeats its choices.
func dice(t *testing.T) *rand.Rand {
	var key [32]byte
	for i, b := range fmt.Append(nil, *seed, t.Name()) {
		key[i%len(key)] += b
	}
	return rand.New(rand.NewChaCha8(key))
}
