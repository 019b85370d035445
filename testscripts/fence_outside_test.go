//go:build outside

package testscripts

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestOutsideEditableInstalls needs Debian's Python, with pip, setuptools, wheel and pytest.
func TestOutsideEditableInstalls(t *testing.T) { testscript.Run(t, params("fence/outside")) }
