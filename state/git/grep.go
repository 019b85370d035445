package git

import (
	"context"
	"strings"
)

// TrackedWords reports which of the words occur in the checkout's tracked text files. None may hold a line break.
func (r *Repo) TrackedWords(ctx context.Context, words []string) (map[string]bool, error) {
	found := map[string]bool{}
	if len(words) == 0 {
		return found, nil
	}
	out, err := r.exec(ctx, call{stdin: strings.NewReader(strings.Join(words, "\n") + "\n")},
		"grep", "--fixed-strings", "--word-regexp", "--only-matching", "-h", "-I", "--no-color", "--no-line-number",
		"--no-column", "--no-recurse-submodules", "-f", "-")
	if exitCode(err) == 1 { // nothing matched
		return found, nil
	}
	for line := range strings.Lines(string(out)) {
		found[strings.TrimSuffix(line, "\n")] = true
	}
	return found, err
}
