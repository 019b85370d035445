//go:build outside

package testscripts

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestOutsideExamples runs the examples and scenarios that need Python, Node.js or Cargo.
func TestOutsideExamples(t *testing.T) { testscript.Run(t, params("judge/outside")) }
