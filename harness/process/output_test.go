package process

import (
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/autosure/autosure/internal/seeded"
)

// feed writes drawn pieces of text to w and returns them joined.
func feed(t *rapid.T, w io.Writer) string {
	pieces := rapid.SliceOf(rapid.StringMatching(`[ab\n]{0,30}`)).Draw(t, "pieces")
	for _, piece := range pieces {
		if n, err := io.WriteString(w, piece); n != len(piece) || err != nil {
			t.Fatalf("wrote %d of %d: %v", n, len(piece), err)
		}
	}
	return strings.Join(pieces, "")
}

func TestTailKeepsTheEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(0, 40).Draw(t, "limit")
		tail := NewTail(limit)
		all := feed(t, tail)
		if tail.String() != all[max(0, len(all)-limit):] || tail.Cut() != (len(all) > limit) ||
			len(tail.data) > 2*limit {
			t.Fatalf("got %q", tail)
		}
	})
}

func TestTailSplitsNoCharacter(t *testing.T) {
	tail := NewTail(5)
	_, _ = io.WriteString(tail, "测试通过")
	if tail.String() != "过" {
		t.Errorf("got %q", tail)
	}
}

func TestLogKeepsHeadAndTail(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var out heldOutput
		log := newLog(&out, 40)
		all := feed(t, log)
		for range 2 {
			if err := log.Close(); err != nil {
				t.Fatal(err)
			}
		}
		got := out.String()
		cut := len(all) > 40 && strings.HasPrefix(got, all[:20]+"\n[... ") &&
			strings.HasSuffix(got, " left out ...]\n"+all[len(all)-20:])
		if !cut && (len(all) > 40 || got != all) {
			t.Fatalf("got %q", got)
		}
	})
}

func FuzzLines(f *testing.F) {
	f.Add("one\r\n\na line that is too long\nlast", uint8(3))
	f.Fuzz(func(t *testing.T, input string, step uint8) {
		const limit = 8
		var got, want []string
		for line := range strings.Lines(input) {
			line = strings.TrimSuffix(line, "\n")
			want = append(want, strings.TrimSuffix(line[:min(len(line), limit)], "\r"))
		}
		lines := Lines(limit, func(line []byte) { got = append(got, string(line)) })
		for piece := range slices.Chunk([]byte(input), int(step)+1) {
			_, _ = lines.Write(piece)
		}
		if lines.Close() != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
