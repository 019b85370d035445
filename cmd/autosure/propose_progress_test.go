package main

import (
	"strings"
	"testing"
)

func TestProgressBar(t *testing.T) {
	for width, want := range map[int]string{
		0:  "Importing\n",
		36: "\r\x1b[K[##########----------]  50% Importi\r\x1b[K[####################] 100% Importi\r\x1b[K",
	} {
		var out strings.Builder
		bar := progressBar{out: &out, width: width}
		for _, done := range []int64{500, 501, 2000} {
			bar.show("Importing", done, 1000)
		}
		bar.clear()
		if out.String() != want {
			t.Errorf("width %d: %q", width, out.String())
		}
	}
}
