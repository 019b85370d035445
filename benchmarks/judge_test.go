package main

import (
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/testbin"
)

func TestMain(m *testing.M) { testbin.Main(m) }

const madeUpHistory = `
git init -q -b main; git config user.name Test; git config user.email test@example.invalid; mkdir tests
commit() { git add -A; git commit -qm "$1"; }
echo a=1 >lib.sh; echo '. ./lib.sh; [ $a = 1 ]' >tests/a.sh; commit Start
echo b=1 >>lib.sh; echo '. ./lib.sh; [ "$b" = 1 ]' >tests/b.sh; commit 'Add b with a test'
echo words >README; commit 'Change no code'
echo a=2 >>lib.sh; echo '. ./lib.sh; [ $a = 2 ]' >tests/a.sh; commit 'Change a'
echo a=2 >lib.sh; rm tests/b.sh; commit 'Remove b'
echo c=1 >>lib.sh; commit 'Add c without a test'
echo a=3 >>lib.sh; commit 'Break a'
`

func TestJudgeReplaysAHistory(t *testing.T) {
	for _, variable := range testbin.Env(t.TempDir()) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	history := exec.Command("sh", "-ec", madeUpHistory)
	history.Dir = t.TempDir()
	if out, err := history.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	verify := `for t in tests/*; do sh $t || exit 1; done`
	opts, err := parseJudgeOptions([]string{history.Dir, "--verify", verify})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	judge(t.TempDir(), opts, &out, io.Discard)
	for _, want := range []string{
		"5 commits that change code", "fails its own tests: 1.",
		string(forwards) + " | 4 | 3 (75.0%) | 1 | 1 | 1 |",
		string(inOneRun) + " | 4 | 3 (75.0%) | 1 | 1 | 1 |",
		string(backDropsTest) + " | 1 | 0 (0.0%) |",
		string(backRestoresTest) + " | 1 | 1 (100.0%) | 0 | 0 | 1 |",
		string(backUntested) + " | 2 | 2 (100.0%) | 1 | 1 | 0 | 2.50 | 2 (100%) |",
		"Went wrong: 2\n", " Remove b\n  reverted (protected)",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("missing %q in:\n%s", want, &out)
		}
	}
}
