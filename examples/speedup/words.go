// Package words finds the most frequent words of a text.
package words

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Count is a word, in lower case, and how often it occurs.
type Count struct {
	Word string
	N    int
}

// Top returns the n most frequent words. Words that tie come in alphabetical order.
func Top(text string, n int) []Count {
	var counts []Count
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		at := slices.IndexFunc(counts, func(c Count) bool { return c.Word == strings.ToLower(word) })
		if at < 0 {
			at, counts = len(counts), append(counts, Count{Word: strings.ToLower(word)})
		}
		counts[at].N++
	}
	slices.SortFunc(counts, func(a, b Count) int { return cmp.Or(b.N-a.N, strings.Compare(a.Word, b.Word)) })
	return counts[:min(n, len(counts))]
}
