//go:build outside

package testscripts

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestOutsideEditableInstalls needs Debian's Python, with pip, setuptools and wheel.
func TestOutsideEditableInstalls(t *testing.T) { testscript.Run(t, params("fence/outside")) }
