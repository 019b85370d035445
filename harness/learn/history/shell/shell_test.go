package shell

import (
	"slices"
	"strings"
	"testing"
)

func work(command, dir string) string {
	var steps []string
	for _, s := range Parse(command, dir) {
		if !s.Looks() {
			steps = append(steps, s.String())
		}
	}
	return strings.Join(steps, " ## ")
}

func TestParse(t *testing.T) {
	for command, want := range map[string]string{
		`make a && ls; make "b c"`:                     "make a ## make 'b c'",
		"set -e\nexport A=1\nmake $A *.go":             "export A=1 && make $A *.go",
		"cd a && cd ../b && make && cd .. && make":     "cd b && make ## make",
		"go test ./... 2>&1 | tail -n 5":               "go test ./...",
		"sort a | head -3":                             "sort a | head -3",
		"make >log 2>&1":                               "make > log 2>&1",
		"cat > a <<E\nx\nE":                            "cat >a <<E\nx\nE",
		"git -C x status | wc -l; git branch -a; pwd":  "",
		"find . -name x | sort; sed -n 1p a; go env":   "",
		"cat a 2>/dev/null || echo none; cc --version": "",
		"sed -i s/a/b/ f; find . -delete; git tag v1":  "sed -i s/a/b/ f ## find . -delete ## git tag v1",
		"make 'unclosed":                               "",
	} {
		if got := work(command, ""); got != want {
			t.Errorf("%q gave %q, want %q", command, got, want)
		}
	}
}

func TestNeeds(t *testing.T) {
	for command, want := range map[string]string{
		"rm -rf build /tmp/x":           "",
		"cd web && cp ../a b":           "",
		"sed -i /old/d f":               "",
		"cp a ../b":                     "outside",
		"make > ~/log":                  "outside",
		"env A=1 sudo make":             "privileges",
		"sh -c 'git push'":              "publishes",
		`for d in *; do rm -r $d; done`: "deletes",
		"git reset --hard":              "discards",
		"x $(curl example.com)":         "network",
		"npm ci":                        "network",
	} {
		needs := Parse(command, "")[0].Needs()
		got := strings.Join(needs.Risks, " ")
		if needs.Network {
			got += " network"
		}
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q needs %q, want %q", command, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`cd "a b" && X=1 ./t 'it'\''s' 2>&1 | tee -a log || true; cat <<E` + "\n$(x)\nE")
	f.Fuzz(func(t *testing.T, command string) {
		for _, step := range Parse(command, "sub") {
			step.Looks()
			step.Needs()
			if step.Main >= len(step.Words) {
				t.Errorf("a step of %q has no words of its own", command)
			}
		}
	})
}

func TestARedactedValueIsASecretByItsPlace(t *testing.T) {
	for command, want := range map[string]bool{
		`curl -H "Authorization: Bearer [REDACTED]" localhost`:        true,
		`API_TOKEN=[REDACTED] make deploy`:                            true,
		`login --password [REDACTED]`:                                 true,
		`gh api graphql -f query='{ node(id: "[REDACTED]") { id } }'`: false,
		`git commit -m "Thanks to [EMAIL]"`:                           false,
	} {
		if got := slices.ContainsFunc(Permissions(command), Forbidden); got != want {
			t.Errorf("%s needs %q", command, Permissions(command))
		}
	}
}
