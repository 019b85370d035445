package testscripts

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// manualScripts has one script for each page of the manual, and the scripted agent that they share.
const manualScripts = "testdata/manual"

// TestManual runs the manual's worked examples as they are written. Only the agent is scripted.
// A page's script has two more commands:
//
//	project [DIR]        make a repository from a copy of DIR (default cart), and enter it
//	example [HEADING...] run the page's sh blocks: those before its first heading, or those under each HEADING
//
// Each line of a text block must appear, in order, in the output of the sh block before it.
func TestManual(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob("../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	scripts, err := filepath.Abs(manualScripts)
	if err != nil {
		t.Fatal(err)
	}
	p := params("")
	for _, page := range pages {
		p.Files = append(p.Files, filepath.Join(scripts, strings.TrimSuffix(filepath.Base(page), ".md")+".txtar"))
	}
	p.Cmds["example"] = example
	p.Cmds["project"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Setenv("PATH", filepath.Join(scripts, "bin")+string(os.PathListSeparator)+ts.Getenv("PATH"))
		ts.Check(os.CopyFS(ts.MkAbs("repo"), os.DirFS(append(args, filepath.Join(scripts, "cart"))[0])))
		repo(ts, false, nil)
	}
	testscript.Run(t, p)
}

func example(ts *testscript.TestScript, _ bool, headings []string) {
	page := ts.ReadFile(filepath.Join(ts.Getenv("SOURCE"), "docs", ts.Name()+".md"))
	if len(headings) == 0 {
		opening, _, _ := strings.Cut(page, "\n## ")
		runBlocks(ts, opening)
	}
	for _, heading := range headings {
		_, rest, _ := strings.Cut(page, "\n## "+heading+"\n")
		section, _, _ := strings.Cut(rest, "\n## ")
		runBlocks(ts, section)
	}
}

var codeBlock = regexp.MustCompile("(?s)```(sh|text)\n(.*?)```")

func runBlocks(ts *testscript.TestScript, section string) {
	blocks := codeBlock.FindAllStringSubmatch(section, -1)
	if len(blocks) == 0 {
		ts.Fatalf("the page has no example there")
	}
	for _, block := range blocks {
		language, content := block[1], block[2]
		if language == "sh" {
			ts.Check(ts.Exec("sh", "-ec", "exec 2>&1\n"+content))
		} else if line, missing := firstMissing(content, ts.ReadFile("stdout")); missing {
			ts.Fatalf("the page shows a line that was not printed, or not in this order:\n%s", line)
		}
	}
}

// unstable matches what differs between two runs: times, measurements, counts of samples and commit hashes.
var unstable = regexp.MustCompile(strings.Join([]string{
	`\d\d:\d\d:\d\d`, `(\d+m)?[\d.]+ ?([nµm]?s\b|%|runs\b)`, `±[\d.]+`, `\b[0-9a-f]{8}\b`,
}, "|"))

// firstMissing finds the first shown line that is not among the printed ones. In a shown line, … stands for any text.
func firstMissing(shown, printed string) (line string, missing bool) {
	stable := func(line string) string {
		return strings.Join(strings.Fields(unstable.ReplaceAllString(line, "#")), " ")
	}
	rest := strings.Split(printed, "\n")
	for line := range strings.Lines(shown) {
		want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(stable(line)), "…", ".*") + "$")
		at := slices.IndexFunc(rest, func(got string) bool { return want.MatchString(stable(got)) })
		if at < 0 {
			return line, true
		}
		rest = rest[at+1:]
	}
	return "", false
}
