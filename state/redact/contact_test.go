package redact

import "testing"

func TestHasContact(t *testing.T) {
	for line, want := range map[string]bool{
		"Ring +1 (555) 010-0199 first.": true, "发到 １３８００００００００": true, "Tell @someone.": true, "Mail [EMAIL].": true,
		"Deliver to 12 Example Street.": true, "住在示例路5号": true, "See t.me/someone": true,
		"Since 2026-01-05 09:00, use port 8080.": false, "Install @scope/package.": false,
		"Use tool@1.2.3 always.":   false,
		"Serve on 127.0.0.1:8080.": false,
	} {
		if HasContact(line) != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
}
