package words

import (
	"math/rand"
	"slices"
	"strings"
	"testing"
)

func TestTop(t *testing.T) {
	for text, want := range map[string][]Count{
		"":                        nil,
		"To be, or not to be":     {{"be", 2}, {"to", 2}},
		"Été, été; hiver. 42 42!": {{"été", 2}, {"hiver", 1}},
	} {
		if got := Top(text, 2); !slices.Equal(got, want) {
			t.Errorf("Top(%q) = %v, want %v", text, got, want)
		}
	}
}

// prose makes a text in which a few words are common and many are rare.
func prose(words int) string {
	var text strings.Builder
	ranks := rand.NewZipf(rand.New(rand.NewSource(1)), 1.1, 5, 5000)
	for range words {
		text.WriteByte('W')
		for rank := ranks.Uint64(); rank > 0; rank /= 26 {
			text.WriteByte('a' + byte(rank%26))
		}
		text.WriteByte(' ')
	}
	return text.String()
}

func BenchmarkTop(b *testing.B) {
	text := prose(5000)
	b.ResetTimer()
	for range b.N {
		Top(text, 10)
	}
}
