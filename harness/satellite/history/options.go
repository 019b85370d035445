package history

import "time"

// Options choose what to import and load.
type Options struct {
	// Sources is empty for all of them.
	Sources []Source
	// Memory is a file or folder to read instead of the usual places, whichever project it belongs to.
	Memory string
	// Since leaves out older history. The zero time leaves out nothing.
	Since time.Time
	// Workspaces are further folders whose conversations count as this repository's. Each of their
	// subfolders is taken for a checkout.
	Workspaces []string
	// Progress, if set, is told now and then how many bytes have been read, and of how many.
	Progress func(done, total int64)
}

// Result counts what one import did.
type Result struct {
	// Imported counts new records.
	Imported int
	// Skipped counts lines that were cut off, too long or of an unknown kind.
	Skipped int
	// Older counts files that hold history from before Options.Since.
	Older int
	// Warnings name the files that could not be read, and why.
	Warnings []string
}
