package pattern_test

import (
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/workspace/pattern"
	"github.com/autosure/autosure/internal/testrepo"
)

// Each random rule gets a folder of its own, so that one git process judges them all.
func TestIgnoresAgreeWithGit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(limit int, separator string, pieces ...string) string {
		picked := make([]string, 1+random.IntN(limit))
		for i := range picked {
			picked[i] = pieces[random.IntN(len(pieces))]
		}
		return strings.Join(picked, separator)
	}
	files, paths := testrepo.Files{}, []string(nil)
	for i := range 1500 {
		folder := strconv.Itoa(i) + "/"
		files[folder+".gitignore"] = some(5, "", "a", "b", "*", "*", "/**", "**/", "/", "/", "?", "[a-b]", "[!a]",
			"[]a]", "[[:alpha:]]", "[", `\`, "!", " ", "#", "é", "\n!", "\r\n")
		for range 12 {
			paths = append(paths, folder+some(3, "/", "a", "b", "ab", "ba", "é", "a ", "]", "*", "!a", "#"))
		}
	}
	dir := testrepo.New(t, nil)
	testrepo.Write(t, dir, files)
	cmd := exec.Command("git", "-c", "core.excludesFile=", "-c", "core.ignoreCase=false", "check-ignore", "-z",
		"--stdin")
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(strings.Join(paths, "\x00"))
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	ignored := strings.Split(string(out), "\x00")
	slices.Sort(ignored)
	// Against its own manual, older git lets the stars of a**/b cross folders.
	gluedStars := regexp.MustCompile(`[^/*]\*\*+\\?/|[^/*]\*\*+[ \r]*(\n|$)`)
	for _, path := range paths {
		names := strings.Split(path, "/")
		rule := files[names[0]+"/.gitignore"]
		rules, got := pattern.NewIgnores("", false).With(names[0]+"/", rule), false
		for end := 2; end <= len(names); end++ {
			got = got || rules.Match(strings.Join(names[:end], "/"), end < len(names))
		}
		if gluedStars.MatchString(rule) {
			continue
		}
		if _, want := slices.BinarySearch(ignored, path); got != want {
			t.Errorf("%q on %q: ignored is %v, git says %v", rule, path, got, want)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add("**/a[[:digit:]-x]\\", "b/a1")
	f.Fuzz(func(t *testing.T, text, path string) {
		pattern.NewAttributes(text, true).Of(path)
		if pattern.NewIgnores(text+"\n!*", true).Match(path, true) {
			t.Errorf("the last rule did not win over %q on %q", text, path)
		}
	})
}
