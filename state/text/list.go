package text

import (
	"fmt"
	"strings"
)

// List joins the first few items for a message, and counts the rest.
func List(items []string) string {
	first, more := FirstFew(items)
	if more > 0 {
		return fmt.Sprintf("%s, and %d more", first, more)
	}
	return first
}

// FirstFew gives the two parts of a List.
func FirstFew(items []string) (first string, more int) {
	const most = 12
	var shown []string
	for _, item := range items[:min(most, len(items))] {
		shown = append(shown, Line(item, 80))
	}
	return strings.Join(shown, ", "), len(items) - len(shown)
}
