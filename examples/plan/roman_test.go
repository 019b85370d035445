package roman

import "testing"

func TestFormat(t *testing.T) {
	for n, want := range map[int]string{1: "I", 8: "VIII", 60: "LX", 2026: "MMXXVI"} {
		if got := Format(n); got != want {
			t.Errorf("Format(%d) = %s, want %s", n, got, want)
		}
	}
}
