package wrap

import (
	"slices"
	"testing"
)

func TestLines(t *testing.T) {
	for text, want := range map[string][]string{
		"":                    nil,
		"one two three four":  {"one two", "three", "four"},
		"  spaces \n  vanish": {"spaces", "vanish"},
		"déjà vu déjà vu":     {"déjà vu", "déjà vu"},
	} {
		if got := Lines(text, 7); !slices.Equal(got, want) {
			t.Errorf("Lines(%q, 7) = %q, want %q", text, got, want)
		}
	}
}
