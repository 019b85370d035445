package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/redact"
)

// learnedFile lists the digests of the secrets that imported history held, because an import reads only what is new,
// and that may repeat a secret without its label. It is not in git: a weak password can be guessed from its digest.
const learnedFile = "secret-digests"

// RecallLearned has this process redact from history the secrets that earlier imports found.
func (h Home) RecallLearned() error {
	data, err := os.ReadFile(filepath.Join(h.Dir, learnedFile))
	if errors.Is(err, fs.ErrPermission) {
		return fact.Error("cannot tell which values to keep secret: {1}; make that file readable", err)
	}
	redact.Recall(strings.Fields(string(data))...)
	return nil
}

// KeepLearned stores what this process has recalled and learned, for RecallLearned.
func (h Home) KeepLearned() error {
	digests := redact.Learned()
	if len(digests) == 0 {
		return nil
	}
	dir, err := h.Make()
	if err != nil {
		return err
	}
	if err := h.linkRepository(); err != nil {
		return err
	}
	return WriteFile(filepath.Join(dir, learnedFile), []byte(strings.Join(digests, "\n")+"\n"), true)
}
