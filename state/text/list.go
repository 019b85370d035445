package text

import (
	"fmt"
	"strings"
)

// List joins the first few items for a message, and counts the rest.
func List(items []string) string {
	const most = 12
	var shown []string
	for _, item := range items[:min(most, len(items))] {
		shown = append(shown, Line(item, 80))
	}
	if len(items) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(shown, ", ")
}
