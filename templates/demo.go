package templates

import (
	"embed"
	"io/fs"
)

//go:embed demo
var demo embed.FS

// Demo gives the files of the project that `autosure demo` works on.
func Demo() (fs.FS, error) { return fs.Sub(demo, "demo") }
