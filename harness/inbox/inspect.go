package inbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/state/fact"
)

// PhraseFile holds a repository's own continuation phrases.
const PhraseFile = homeDir + "/phrases.txt"

// Waiting lists the files in the inbox of the checkout at root. Unlike Open, it makes nothing.
func Waiting(root string) ([]string, error) {
	if err := realFolder(root, outboxDir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return (&Box{root: root}).names()
}

// CountPhrases says how many phrases the checkout has of its own. The error says why its file is not used as written.
func CountPhrases(root string) (int, error) {
	info, err := os.Lstat(filepath.Join(root, PhraseFile))
	if err != nil {
		return 0, nil // the built-in phrases serve
	}
	content := phraseFile(root)
	switch {
	case !info.Mode().IsRegular():
		return 0, fact.Error("is a link or a folder, so it is not read")
	case info.Size() > MaxSize:
		return 0, fact.Error("is over 1 MiB, so its end is not read")
	case strings.ContainsAny(content, "\x00\uFFFD"):
		return 0, fact.Error("is not UTF-8 text")
	case content == "" && info.Size() > int64(len("\uFEFF")):
		return 0, fact.Error("cannot be read")
	}
	phrases := phraseLines(content)
	for _, phrase := range phrases {
		if len(phrase) > maxPhrase {
			return 0, fact.Error("has a line of over 4 KiB, which is cut short")
		}
	}
	return len(phrases), nil
}
