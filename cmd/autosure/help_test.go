package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func helpOf(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	if err := execute(t.Context(), &env{out: &out, err: &out}, slices.Concat(args, []string{"--help"})); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// visibleCommands gives the commands below parent that the help lists, each before its own.
func visibleCommands(parent *cobra.Command) (all []*cobra.Command) {
	for _, command := range parent.Commands() {
		if command.IsAvailableCommand() {
			all = append(append(all, command), visibleCommands(command)...)
		}
	}
	return all
}

func TestHelpListsEachCommandAndOptionOnce(t *testing.T) {
	for _, command := range visibleCommands(rootCommand(&env{})) {
		path := strings.Fields(command.CommandPath())[1:]
		if n := strings.Count(helpOf(t, path[:len(path)-1]...), "\n  "+command.Name()+" "); n != 1 {
			t.Errorf("the help lists %s %d times", command.CommandPath(), n)
		}
		flags := command.LocalFlags()
		if borrowsRunOptions(command) {
			flags = flagsOf(command, "")
		}
		help := helpOf(t, path...)
		flags.VisitAll(func(flag *pflag.Flag) {
			if n := strings.Count(help, "\n      --"+flag.Name+" "); n != 1 {
				t.Errorf("the help of %s lists --%s %d times; is its group in optionGroups?", path, flag.Name, n)
			}
		})
		for line := range strings.Lines(help) {
			if len(line) > helpWidth+1 {
				t.Errorf("the help of %s has a line of over %d characters: %s", path, helpWidth, line)
			}
		}
	}
}

func TestHelpOfRunLeadsWithTheCommonOptions(t *testing.T) {
	help := helpOf(t, "run")
	for _, want := range []string{"\nCommon options:\n      --verify CMD ", "'mb<=+5%'", "'accuracy>=0.9'"} {
		if !strings.Contains(help, want) {
			t.Errorf("the help lacks %q:\n%s", want, help)
		}
	}
}
