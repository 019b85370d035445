package text

import "testing"

func TestDefuse(t *testing.T) {
	for in, want := range map[string]string{
		"Fixes #12, o/r#3 and !4":            "Fixes #|12, o/r#|3 and !|4",
		"@a (@team/x) @@b me@example.org":    "@|a (@|team/x) @@|b me@example.org",
		"closes GH-7 https://h/o/r/issues/8": "closes GH-|7 https://h/o/r/issues/|8",
		"Resolves: APP-9 [issue:5]":          "Resolves: APP-|9 [issue|:5]",
		"[skip ci] [CI skip]":                "[skip| ci] [CI ski|p]",
		"Read UTF-8 in C# #!/bin/sh a - b":   "Read UTF-8 in C# #!/bin/sh a - b",
	} {
		if got := Defuse(in, "|"); got != want {
			t.Errorf("%q gives %q, want %q", in, got, want)
		}
	}
}

func FuzzDefuse(f *testing.F) {
	f.Add("fix #1 @a@b [no ci] gh-2#3")
	f.Fuzz(func(t *testing.T, s string) {
		if out := Defuse(s, Joiner); live().MatchString(out) {
			t.Fatalf("%q gives %q, which is still live", s, out)
		}
	})
}
