// Package seeded makes the property tests that import it try the same cases on every run.
// To try others, set RAPID_SEED, where 0 picks one at random.
package seeded

import (
	"flag"
	"os"

	_ "pgregory.net/rapid" // defines the flag
)

func init() {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1") // the flag exists, and takes a number
	}
}
