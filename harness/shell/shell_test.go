package shell_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/autosure/autosure/harness/shell"
	_ "github.com/autosure/autosure/internal/seeded"
)

func TestReadFindsEveryProgram(t *testing.T) {
	for source, want := range map[string]string{
		`A=1 make && ./t "$(date)" | tee log`:               "make t date tee",
		`env -u A B=1 nice -n 5 timeout -s KILL 1m curl x`:  "env nice timeout curl",
		`ls | xargs -0n 1 -I R sudo -u root chmod 644 R`:    "ls xargs sudo chmod",
		`bash -euo pipefail -lc 'git push; sh -c "rm x"'`:   "bash git sh rm",
		`sh test.sh -c curl`:                                "sh",
		`find . -exec wc {} + -execdir rm {} \; -name x`:    "find wc rm",
		`command -v curl; command grep -v x; env; nice 7z`:  "command command grep env nice 7z",
		`trap 'rm x' EXIT; trap - INT`:                      "trap rm trap",
		`c\url; "cu"'rl'; $'\x63url'; $TOOL; uv run pytest`: "curl curl curl … uv",
		"sh -c 'curl x\n('":                                 "sh …",
		strings.Repeat("env ", 100) + "curl":                strings.Repeat("env ", 17) + "…",
	} {
		script, err := shell.Read(source, shell.Value)
		var got []string
		for _, call := range script.Calls {
			got = append(got, call.Program())
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v; want %s", source, got, err, want)
		}
	}
}

func TestReadFindsWrites(t *testing.T) {
	script, err := shell.Read(`a >x 2>&1 <in; b &>>"y z" 2>/dev/null; sh -c 'c >| $D/w'`, shell.Value)
	if want := []string{"x", "y z", "…/w"}; err != nil || !slices.Equal(script.Writes, want) {
		t.Errorf("got %q, %v", script.Writes, err)
	}
}

func TestParseRefusesEndlessNesting(t *testing.T) {
	if _, err := shell.Parse(strings.Repeat("$(", 500) + "a" + strings.Repeat(")", 500)); err == nil {
		t.Error("it was parsed")
	}
	if _, err := shell.Parse(strings.Repeat("echo $(a) ${b}\n", 5000)); err != nil {
		t.Errorf("a long flat script: %v", err)
	}
}

func TestInner(t *testing.T) {
	for command, want := range map[string]string{
		`/bin/bash -lc 'echo "a b"'`:  `echo "a b"`,
		`zsh -c "cat \"$HOME/a\nb\""`: `cat "$HOME/a\nb"`,
		`sh -c a && b`:                `sh -c a && b`,
		`sh -c a > b`:                 `sh -c a > b`,
		`python -c a`:                 `python -c a`,
	} {
		if got := shell.Inner(command); got != want {
			t.Errorf("%s: got %s", command, got)
		}
	}
}

func TestShReadsQuotedWordsBack(t *testing.T) {
	pieces := []string{"'", `"`, `\`, "$a", "`", "\n", "\t", " ", "*", "~", "é", "\xff", "\x1b", "=", "#", "if", ";"}
	word := rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(word, 1, 8).Draw(t, "words")
		got, err := exec.Command("sh", "-c", `printf '%s|' `+shell.Join(words)).Output()
		if want := strings.Join(words, "|") + "|"; err != nil || string(got) != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(`f() { env -u A sh -c "x $(y) ${z:-$'\n'}" >o; }; find -exec xargs -n \; <<E` + "\n$(x)\nE")
	f.Add("> a")
	f.Add("it's")
	f.Fuzz(func(t *testing.T, source string) {
		shell.FirstProgram(source)
		shell.Inner(source)
		script, _ := shell.Read(source, shell.Value)
		if slices.ContainsFunc(script.Calls, func(c shell.Call) bool { return len(c) == 0 }) {
			t.Errorf("an empty call in %q", script.Calls)
		}
		// The parser drops NUL and a carriage return before a newline, and refuses what is not UTF-8.
		quoted, err := shell.Read("x "+shell.Quote(source), shell.Value)
		if err == nil && !strings.ContainsAny(source, "\x00\r") &&
			!slices.Equal(quoted.Calls[0], shell.Call{"x", source}) {
			t.Errorf("quoted, it reads as %q", quoted.Calls)
		}
	})
}

func TestMentions(t *testing.T) {
	for source, want := range map[string]string{
		`sh "my tools/install.sh"`:            "my tools/install.sh",
		`pip install --requirement=deps.txt`:  "deps.txt",
		`true&&.venv/bin/pytest>log`:          ".venv/bin/pytest",
		`PY=.venv/bin/python make`:            ".venv/bin/python",
		`hyperfine '.venv/bin/python run.py'`: ".venv/bin/python",
	} {
		if got := shell.Mentions(source); !slices.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", source, got, want)
		}
	}
}
