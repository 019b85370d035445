package text_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/autosure/autosure/state/text"
)

func TestTransforms(t *testing.T) {
	nearest, _ := text.Nearest("SOTP", []string{"status", "stop", "steer"})
	for _, c := range [][2]string{
		{text.Decode([]byte("\xef\xbb\xbfa\r\nb\r")), "a\nb\n"},
		{text.Decode([]byte("\xff\xfea\x00\r\x00\n\x00")), "a\n"},
		{text.Fold("／ＡutoSure　５"), "/autosure 5"},
		{text.Plain("\x1b[31mred\x1b[0m\a\u202e\tx\n"), "red\tx\n"},
		{text.Line("one\n two  three", 9), "one two…"},
		{text.Head("中文", 4), "中"},
		{text.Tail("中文", 4), "文"},
		{nearest, "stop"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add("a\x1b]0;title\a\nb\x1b[")
	f.Fuzz(func(t *testing.T, s string) {
		line := text.Line(s, 20)
		if strings.ContainsAny(line, "\x1b\n\r\x00") || !utf8.ValidString(line) || utf8.RuneCountInString(line) > 20 {
			t.Errorf("Line(%q) = %q", s, line)
		}
	})
}
