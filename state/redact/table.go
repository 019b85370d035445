package redact

import (
	"slices"
	"strings"

	"github.com/autosure/autosure/state/text"
)

// A label ends in one of these when the cell beside or below it holds a secret.
var (
	passwordLabel = text.LazyRegexp(`(?i)(?:pass(?:word|wd|phrase)s?|密码|密碼|口令|授权码)$`)
	tokenLabel    = text.LazyRegexp(`(?i)(?:token|secret|(?:api|access|secret|app)[ _-]?key|密钥|令牌)$`)
)

// tableSecrets finds the cells of Markdown tables that their column's head, or the cell before them, calls a password
// or a token.
func tableSecrets(s string) []span {
	if !slices.ContainsFunc([]string{"|-", "| -", "|:", "| :"}, func(rule string) bool {
		return strings.Contains(s, rule)
	}) {
		return nil
	}
	var spans []span
	var head, above []string
	lineStart := 0
	for line := range strings.Lines(s) {
		cells := strings.Split(line, "|")
		switch {
		case len(cells) == 1:
			head = nil
		case only(line, "|-: \t\r\n"):
			head = above
		case head != nil:
			cellStart := lineStart
			for i, cell := range cells {
				if i < len(head) && labels(head[i], cell) || i > 0 && labels(cells[i-1], cell) {
					start := cellStart + strings.Index(cell, cellText(cell))
					spans = append(spans, span{start, start + len(cellText(cell)), "table"})
				}
				cellStart += len(cell) + 1
			}
		}
		above = cells
		lineStart += len(line)
	}
	return spans
}

func cellText(cell string) string { return strings.Trim(cell, " \t\r\n`*:：") }

// labels reports whether one cell says that another is a secret. A count of tokens is none.
func labels(label, cell string) bool {
	label, value := cellText(label), cellText(cell)
	if len(value) < 4 || value[0] >= 0x80 || strings.Contains(value, " ") || isPlaceholder(value) || isSetting(value) {
		return false
	}
	return passwordLabel().MatchString(label) ||
		tokenLabel().MatchString(label) && len(value) >= 12 && !isWords(value)
}
