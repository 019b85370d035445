package protect_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/check/protect"
)

func scripted() files {
	return files{
		"a.sh": "", "b.sh": "", "a.py": "", "b.py": "", "a.js": "", "lib.sh": "", "sub/a.sh": "", "sub/b.py": "",
		"pkg/__main__.py": "", "a.go": "",
		"alias":   link + "sub/a.sh",
		"loop.sh": "sh loop.sh",
		"sub/all.sh": "here=$(cd \"$(dirname \"$0\")\" && pwd)\r\n\"$here/a.sh\"\r\n" +
			"cd \"$here/..\"\r\n${PYTHON:-python3} a.py\r\n",
		"outer": "#!/usr/bin/env bash\n. ./lib.sh\n" +
			"[ \"$(python3 a.py)\" = 1 ]\ntime node a.js\n./a.sh >out\nsh b.sh\npython3 score.py | tail -1\n",
		"score.py": "",
		"Makefile": "PY := python3\n.PHONY: all\nall:\n\t@./a.sh\ninclude mk/*.mk\n" +
			"check: lint\n\t$(PY) \\\n\t  a.py $(ARGS)\n\t$(MAKE) -C sub\n",
		"mk/lint.mk": "lint: ; -sh b.sh\n", "sub/Makefile": "it:\n\tpython b.py\n",
		"package.json": `{"scripts": {"pretest": "sh a.sh", "test": "npm run unit",
			"unit": "node a.js", "start": "sh b.sh"}}`,
	}
}

func TestWhatChecksRun(t *testing.T) {
	p := newProject(t, scripted())
	for check, want := range map[string]string{
		"./a.sh b.sh": "a.sh",
		"X=1 bash -eu a.sh && python3 -u 'a.py' b.py": "a.sh a.py",
		"python -W ignore a.py | tail -1":             "a.py",
		"sh -ec 'cd sub && python b.py'":              "sub/b.py b.py",
		"timeout 5 env A=b uv run python a.py":        "a.py",
		"uv run a.py; go run a.go":                    "a.py a.go",
		"python -m pkg":                               "pkg/__main__.py",
		"./alias":                                     "alias sub/a.sh",
		"sh loop.sh":                                  "loop.sh",
		"bash sub/all.sh":                             "sub/all.sh sub/a.sh a.py",
		"./outer":                                     "outer b.sh score.py",
		"make":                                        "Makefile mk/lint.mk a.sh",
		"make -j2 check":                              "Makefile mk/lint.mk a.py b.sh sub/Makefile sub/b.py",
		"npm t":                                       "package.json a.sh a.js",
		"grep -q x a.sh; wc -l <a.py; sh -n b.sh":     "",
		"python -m py_compile a.py; go vet a.go":      "",
		"python missing.py b.py; node --check a.js":   "",
		"sh 'unclosed":                                "",
	} {
		t.Run(check, func(t *testing.T) {
			p := project{t, p.repo, p.base}
			rules := p.rules(checks(check))
			for name := range scripted() {
				reason := ""
				if slices.Contains(strings.Fields(want), name) {
					reason = checkEdit
				}
				p.expect(rules, reason, files{name: "changed"})
			}
		})
	}
	p.expect(p.rules(checks("make")), checkEdit, files{"GNUmakefile": "all:"})
	p.expect(p.rules(checks("python new.py; just")), "", files{"new.py": "x", "justfile": "x"})
}

func TestWhatPrintsTheMetricIsProtected(t *testing.T) {
	for line, reason := range map[string]string{
		"python a.py 2>&1 | grep loss | tail -1":         checkEdit,
		"python a.py 2>/dev/null":                        checkEdit,
		"echo METRIC ms=$(python a.py | cut -d= -f2)":    checkEdit,
		"time python a.py | tail -1":                     "",
		"python a.py | wc -c":                            "",
		"python a.py >out; python score.py out":          "",
		"python a.py | grep -q ok && echo METRIC good=1": "",
	} {
		p := newProject(t, files{"m.sh": line, "a.py": "1"})
		rules := p.rules(protect.RuleOptions{Checks: []string{"sh m.sh"}, Metric: "sh m.sh"})
		p.expect(rules, reason, files{"a.py": "2"})
		if told := strings.HasSuffix(rules.Describe(), "free to change: a.py."); told != (reason == "") {
			t.Errorf("%s: %s", line, rules.Describe())
		}
	}
}

func TestATestRunAsAScriptStaysATest(t *testing.T) {
	p := newProject(t, files{"test_sum.py": "one\n", "test.sh": "one\n"})
	rules := p.rules(checks("python test_sum.py && sh test.sh"))
	edits, err := rules.Edits(p.base, p.edit(p.base, files{"test_sum.py": "two\n", "test.sh": "two\n"}))
	if err != nil || len(edits) != 2 || edits[0].Role != protect.Script || edits[1].Role != protect.Test {
		t.Errorf("got %+v, %v", edits, err)
	}
}

func FuzzChecks(f *testing.F) {
	f.Add("make check && sh sub/all.sh", "A=$(A)$(A)\ninclude Makefile\ncheck: check\n\tmake $(A) -C ..")
	f.Add("cd ../..; ./outer ${a:-$(b)}", "all:;sh -c")
	p := newProject(f, scripted())
	f.Fuzz(func(t *testing.T, check, makefile string) {
		if strings.HasPrefix(makefile, "<") {
			return
		}
		p := project{t, p.repo, p.base}
		p.base = p.edit(p.base, files{"Makefile": makefile})
		p.expect(p.rules(checks("./a.sh", check)), checkEdit, files{"a.sh": "changed"})
	})
}
