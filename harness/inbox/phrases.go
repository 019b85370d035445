package inbox

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

// maxPhrase keeps a prompt under its ceiling whatever the file holds.
const maxPhrase = 4 << 10

// Phrases gives the nth continuation phrase, counted from 0, going round the lines of
// .autosure/phrases.txt. Without such lines it uses the built-in ones of the language, "en" or "zh".
func Phrases(root, language string, n int) string {
	phrases := phraseLines(phraseFile(root))
	if len(phrases) == 0 {
		phrases = phraseLines(templates.Language(language).Phrases())
	}
	return text.Head(phrases[max(n, 0)%len(phrases)], maxPhrase)
}

// phraseFile follows no link: one that a clone brought could put a private file into a prompt.
func phraseFile(root string) string {
	f, err := os.OpenFile(filepath.Join(root, homeDir, "phrases.txt"), os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize))
	if err != nil || realFolder(root, homeDir) != nil {
		return ""
	}
	return text.Decode(data)
}

func phraseLines(content string) (phrases []string) {
	for line := range strings.Lines(content) {
		line = trim(text.Plain(line))
		if line != "" && !strings.HasPrefix(text.Fold(line), "#") {
			phrases = append(phrases, line)
		}
	}
	return phrases
}
