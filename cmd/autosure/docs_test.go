package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func pages(t *testing.T) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, pattern := range []string{
		"../../*.md", "../../docs/*.md", "../../docs/*/*.md", "../../examples/*.md", "../../examples/*/README.md",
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
			_, err := os.Stat(target)
			if err != nil || link[2] != "" && !slices.Contains(anchors(all[target]), link[2]) {
				t.Errorf("%s links to %s%s", name, link[1], link[2])
			}
		}
	}
}

var (
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors gives the links to a page's headings, as code hosts make them.
func anchors(page string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		all = append(all, "#"+strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}
