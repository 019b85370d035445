package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

const (
	// maxNamed bounds the entries of a Named section.
	maxNamed = 300
	// maxDocument is how many bytes of a Document are shown.
	maxDocument = 32 << 10
)

// Numbered gives the lines of a list that an answer refers to by number, from 1.
func Numbered[T any](items []T, describe func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = fmt.Sprintf("[%d] %s", i+1, describe(item))
	}
	return lines
}

// Picker resolves an answer's numbers. It passes over those that name nothing, and gives each item only once.
type Picker[T any] struct {
	items []T
	taken map[int]bool
}

// NewPicker gives a Picker for a list that was shown Numbered.
func NewPicker[T any](items []T) Picker[T] { return Picker[T]{items, map[int]bool{}} }

// Take gives the items with those numbers.
func (p Picker[T]) Take(numbers []int) []T {
	var picked []T
	for _, n := range numbers {
		if n >= 1 && n <= len(p.items) && !p.taken[n] {
			p.taken[n], picked = true, append(picked, p.items[n-1])
		}
	}
	return picked
}

// Named gives a section that lists names with their descriptions.
func Named(heading string, descriptions map[string]string) Section {
	section := Section{Heading: heading}
	for _, name := range slices.Sorted(maps.Keys(descriptions))[:min(len(descriptions), maxNamed)] {
		section.Lines = append(section.Lines, "- "+text.Line(redact.History(name+": "+descriptions[name]), 300))
	}
	return section
}

// Document gives a section that shows a text, marked so that its own headings do not pass for the question's.
// It is redacted before it is cut, as half a secret is not recognised.
func Document(heading, content string) Section {
	section := Section{Heading: heading}
	for line := range strings.Lines(text.Head(redact.History(content), maxDocument)) {
		trimmed := strings.TrimSpace(line)
		if trimmed != "" {
			section.Lines = append(section.Lines, "| "+trimmed)
		}
	}
	return section
}

// Documents gives a Document for each path, in order.
func Documents(texts map[string]string) []Section {
	var sections []Section
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		sections = append(sections, Document("The document "+name, texts[name]))
	}
	return sections
}
