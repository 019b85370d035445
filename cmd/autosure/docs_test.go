package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/autosure/autosure/state/config"
)

func pages(t *testing.T) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, pattern := range []string{
		"../../*.md", "../../docs/*.md", "../../examples/*.md", "../../examples/*/README.md",
	} {
		names, _ := filepath.Glob(pattern)
		for _, name := range names {
			page, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			all[name] = string(page)
		}
	}
	return all
}

// calls gives the arguments of each call of autosure in a shell script.
func calls(script string) (found [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 1 && call.Args[0].Lit() == "autosure" {
			nothing := &expand.Config{CmdSubst: func(io.Writer, *syntax.CmdSubst) error { return nil }}
			args, err := expand.Fields(nothing, call.Args[1:]...)
			if err != nil {
				return nil, err
			}
			found = append(found, args)
		}
	}
	return found, nil
}

func TestEveryCommandInTheDocsIsValid(t *testing.T) {
	checked := 0
	for name, page := range pages(t) {
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
			found, err := calls(block[1])
			if err != nil {
				t.Errorf("%s: %v in\n%s", name, err, block[1])
			}
			for _, args := range found {
				checked++
				command, rest, err := rootCommand(&env{}).Find(args)
				command.InitDefaultVersionFlag()
				if err == nil {
					err = command.ParseFlags(rest)
				}
				if err == nil {
					err = command.ValidateArgs(command.Flags().Args())
				}
				if err != nil && args[0] != "completion" {
					t.Errorf("%s: autosure %q: %v", name, args, err)
				}
			}
		}
	}
	if checked < 20 {
		t.Errorf("only %d commands were found", checked)
	}
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	all := pages(t)
	for name, page := range all {
		for _, link := range regexp.MustCompile(`\]\(([^):#\s]*)(#[^)\s]*)?\)`).FindAllStringSubmatch(page, -1) {
			target := name
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			title := strings.ReplaceAll(strings.Trim(link[2], "#-"), "-", `\W+`)
			heading := regexp.MustCompile(`(?im)^#+ \W*` + title + `\W*$`)
			if _, err := os.Stat(target); err != nil || link[2] != "" && !heading.MatchString(all[target]) {
				t.Errorf("%s links to %s%s", name, link[1], link[2])
			}
		}
	}
}

func TestEveryCommandAndRunOptionIsInTheDocs(t *testing.T) {
	all := pages(t)
	for _, command := range rootCommand(&env{}).Commands() {
		if !command.Hidden && !strings.Contains(all["../../docs/commands.md"], "`"+command.Name()) {
			t.Errorf("the command %s is not listed", command.Name())
		}
	}
	options := pflag.NewFlagSet("", pflag.ContinueOnError)
	config.BindFlags(options)
	options.VisitAll(func(flag *pflag.Flag) {
		if !strings.Contains(all["../../docs/configuration.md"], "`--"+flag.Name) {
			t.Errorf("the option --%s is not listed", flag.Name)
		}
	})
}
