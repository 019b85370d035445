package history

import (
	"os"
	"slices"
	"time"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// Options choose what to import and load.
type Options struct {
	// Sources is empty for all of them.
	Sources []Source
	// Memory is a file or folder to read instead of the usual places, whichever project it belongs to.
	Memory string
	// Documents is the folder of the checkout that holds SOUL.md, if it is an OpenClaw agent's workspace.
	Documents string
	// Since leaves out older history. The zero time leaves out nothing.
	Since time.Time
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
	// Discarded counts recent conversations that were passed over because their program marks them as deleted.
	Discarded int
	// Warnings name the files that could not be read, and why.
	Warnings []*fact.Fact
}

func (o Options) reads(source Source) bool {
	return len(o.Sources) == 0 || slices.Contains(o.Sources, source)
}

func (o Options) validate() error {
	for _, source := range o.Sources {
		if !slices.Contains(Sources(), source) {
			return fault.Usage("there is no history source {1}; choose journal, markdown, claude, codex or openclaw",
				fact.Quoted(source))
		}
	}
	if o.Memory == "" {
		return nil
	}
	if slices.Equal(o.Sources, []Source{Journal}) {
		return fault.Usage(
			"the journal is read from this repository, not from a file; drop --memory or name another --source",
		)
	}
	info, err := os.Stat(o.Memory)
	if err != nil {
		return fault.Usage("--memory cannot be read: {1}; give a file or folder of notes or transcripts", err)
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return fault.Usage("--memory {1} is not a file or folder; save the history to a file first", o.Memory)
	}
	return nil
}
