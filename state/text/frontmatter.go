package text

import "strings"

// FrontMatter splits a Markdown document into the header between its two "---" lines and the rest.
// The header is empty if there is none.
func FrontMatter(document string) (header, body string) {
	rest, opened := strings.CutPrefix(document, "---\n")
	header, body, closed := strings.Cut(rest+"\n", "\n---\n")
	if !opened || !closed {
		return "", document
	}
	return header, strings.TrimSuffix(body, "\n")
}
