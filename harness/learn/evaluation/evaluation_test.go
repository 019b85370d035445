package evaluation

import (
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/learn/registry"
)

const (
	goodManifest = "---\nname: report\ndescription: Makes the report for a month. Use it at month end.\n---\n\nRun " +
		"`scripts/run.sh <month>`.\n"
	goodScript = "#!/bin/sh\nset -eu\npython3 report.py \"$1\" | awk '/^total/ { print $2 }' 2>/dev/null\n"
)

func contract() Contract {
	return Contract{Name: "report", Inputs: []string{"month"}, Steps: []string{`python3 report.py "${month}"`}}
}

func skill(manifest, script string) registry.Package {
	return registry.Package{registry.Manifest: []byte(manifest), registry.Executor: []byte(script)}
}

func TestAGoodSkillScoresOne(t *testing.T) {
	for name, pkg := range map[string]registry.Package{
		"plain":           skill(goodManifest, goodScript),
		"BOM and CRLF":    skill("\uFEFF"+strings.ReplaceAll(goodManifest, "\n", "\r\n"), goodScript),
		"499 lines":       skill(goodManifest+strings.Repeat("\n", 493), goodScript),
		"1024 characters": skill(strings.Replace(goodManifest, "Makes", strings.Repeat("月", 979), 1), goodScript),
		"everyday shell": skill(goodManifest, goodScript+`die() { echo "$*" >&2; exit 1; }
command -v python3 >/dev/null || die "no python"; t=$(mktemp); trap 'rm -f "$t"' EXIT
sed '/^#/d' "$t" | xargs -n 1 echo`),
	} {
		if got := Evaluate(pkg, contract()); got.Score != 1 || !got.MayShadow {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestEachFaultIsNamed(t *testing.T) {
	edit := func(old, with string) registry.Package {
		return skill(strings.Replace(goodManifest, old, with, 1), goodScript)
	}
	add := func(line string) registry.Package { return skill(goodManifest, goodScript+line+"\n") }
	stray := skill(goodManifest, goodScript)
	stray["../notes.md"] = []byte("x")
	for want, packages := range map[string][]registry.Package{
		checkFormat: {
			{}, edit("---\n", ""), edit("report", "Report"), edit("report", "re--port"), edit("report", "-report"),
			edit("report", "other"),
			edit("report", strings.Repeat("a", 65)), edit("Makes", strings.Repeat("月", 980)),
			edit("description", "summary"),
			edit("Makes the", "Makes: the"), edit("Run", strings.Repeat("\n", 494)+"Run"), edit("Run", "\u202eRun"),
			add("# " + strings.Repeat("x", maxBytes)),
		},
		checkSpec: {
			edit("scripts/run.sh", "it"), add("perl -e 1"),
			skill(goodManifest, strings.Replace(goodScript, "report.py", "-c 'print(1)'", 1)),
			skill(goodManifest, "#!/bin/sh\nset -e\necho $1\n"),
			skill(goodManifest, "#!/bin/sh\nset -e\npython3 report.py 2026-01\n"),
		},
		checkSyntax: {add("if true; then"), add("a=(1 2)"),
			skill(goodManifest, strings.TrimPrefix(goodScript, "#!/bin/sh\n"))},
		checkSecrets: {add("TOKEN=ghp_" + "k3Jd9Xq2Lm8Vb4Nc7Zt1Rw5Yh0Pf6Gs3Ae9U")},
		checkEscalation: {
			add("sudo true"), add("env A=1 /usr/bin/s'u'do true"), add("chmod u+s x"), add("chmod 4755 x"),
			add(`eval "$1"`),
			add(`"$1" x`), add("cat x | sh"),
			edit("---\n\n", "allowed-tools: Bash\n---\n"), edit("Run", "!`date` Run"),
			edit("Run", "```\nsudo make\n```\nRun"),
		},
		checkNetwork: {
			add("curl localhost"), add("git push"), add("sh -c 'wget localhost'"), add(`find . -exec curl {} \;`),
			add("echo >/dev/tcp/127.0.0.1/9"),
			edit("Run", "[See](https://example.invalid/x). Run"),
		},
		checkPaths: {stray, add("cat /etc/hosts"), add("cat ~/notes"), add("cd ~"), add(`cat "$HOME/x"`),
			add("echo >../x"), edit("Run", "[See](../other/SKILL.md). Run")},
	} {
		for i, pkg := range packages {
			got := Evaluate(pkg, contract())
			if got.MayShadow || got.Score == 1 ||
				!slices.ContainsFunc(got.Failures, func(f string) bool { return strings.HasPrefix(f, want+": ") }) {
				t.Errorf("%s %d: %+v", want, i, got)
			}
			if strings.Contains(strings.Join(got.Failures, ""), "k3Jd9") {
				t.Errorf("a finding repeats the secret: %q", got.Failures)
			}
		}
	}
}

func TestOnlyTheMinedCommandItselfIsDeclared(t *testing.T) {
	c := contract()
	c.Steps = append(c.Steps, "git stash push")
	for line, allowed := range map[string]bool{"git stash push": true, "git push": false} {
		if got := Evaluate(skill(goodManifest, goodScript+line), c); got.MayShadow != allowed {
			t.Errorf("%s: %+v", line, got)
		}
	}
}

func TestAWarningLowersTheScoreOnly(t *testing.T) {
	got := Evaluate(skill(goodManifest, strings.Replace(goodScript, "set -eu\n", "", 1)), contract())
	if !got.MayShadow || got.Score != 0.96 || len(got.Warnings) != 1 {
		t.Errorf("%+v", got)
	}
}

func FuzzEvaluate(f *testing.F) {
	f.Add(goodManifest, goodScript)
	f.Add("---\n---\n[a]()", "#!/bin/sh\nenv '' /; sh -c ''; trap")
	f.Fuzz(func(t *testing.T, manifest, script string) {
		if got := Evaluate(skill(manifest, script), contract()); got.Score < 0 || got.Score > 1 ||
			got.MayShadow != (len(got.Failures) == 0) {
			t.Errorf("%+v", got)
		}
	})
}
