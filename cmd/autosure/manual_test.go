package main

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

var manualDir = flag.String("manual", "", "keep the man pages and completions in this `folder`")

// TestManual makes the man pages and completions. The release build runs it with -manual, which
// keeps the converter out of the shipped binary.
func TestManual(t *testing.T) {
	dir := cmp.Or(*manualDir, t.TempDir())
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, folder := range []string{"man", "completions"} {
		must(os.RemoveAll(filepath.Join(dir, folder)))
		must(os.MkdirAll(filepath.Join(dir, folder), 0o755))
	}
	root := rootCommand(&env{})
	must(root.GenBashCompletionFileV2(filepath.Join(dir, "completions/autosure.bash"), true))
	must(root.GenZshCompletionFile(filepath.Join(dir, "completions/_autosure")))
	must(root.GenFishCompletionFile(filepath.Join(dir, "completions/autosure.fish"), true))

	root.DisableAutoGenTag = true
	root.InitDefaultVersionFlag()
	escapeHelp(root)
	must(doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "autosure", Manual: "autosure manual"},
		filepath.Join(dir, "man")))
	// The converter runs each option into its description. A tagged paragraph parts them.
	option := regexp.MustCompile(`(?m)^(?:\.PP\n)?(\\fB-.*)\n\t`)
	pages, err := filepath.Glob(filepath.Join(dir, "man", "*.1"))
	must(err)
	for _, page := range pages {
		data, err := os.ReadFile(page)
		must(cmp.Or(err, os.WriteFile(page, option.ReplaceAll(data, []byte(".TP\n$1\n")), 0o644)))
	}
	for page, want := range map[string]string{
		"man/autosure.1":                 "autosure-doctor(1)",
		"man/autosure-run.1":             ".TP\n\\fB--verify",
		"man/autosure-service-install.1": "at each login",
		"completions/autosure.bash":      "__start_autosure",
	} {
		data, err := os.ReadFile(filepath.Join(dir, page))
		must(err)
		if !strings.Contains(string(data), want) {
			t.Errorf("%s lacks %q", page, want)
		}
	}
}

// escapeHelp keeps help text from being read as Markdown on its way to a man page.
func escapeHelp(command *cobra.Command) {
	escape := strings.NewReplacer("*", `\*`, "<", `\<`, "_", `\_`).Replace
	command.Long = escape(command.Long)
	command.LocalNonPersistentFlags().VisitAll(func(f *pflag.Flag) { f.Usage = escape(f.Usage) })
	for _, child := range command.Commands() {
		escapeHelp(child)
	}
}
