package main

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/autosure/autosure/state/config"
)

// helpWidth is where the help wraps, unless the terminal is narrower.
const helpWidth = 110

// optionGroups gives a title to each value of the group tag in config.Options.
var optionGroups = []struct{ name, title string }{
	{"common", "Common options"},
	{"tasks", "Plans, files and issues"},
	{"metric", "Improving a number"},
	{"checks", "More checks"},
	{"review", "The reviewer"},
	{"agent", "The agent"},
	{"limits", "More limits"},
	{"workspace", "The run and its workspace"},
}

// printHelp replaces cobra's help, which can only list all flags in one block.
func printHelp(command *cobra.Command, _ []string) {
	out := command.OutOrStdout()
	fmt.Fprintln(out, command.Short+".")
	if command.Long != "" {
		fmt.Fprintf(out, "\n%s\n", strings.TrimSpace(command.Long))
	}
	printSection(out, "Usage", "  "+synopsis(command))
	printSection(out, "Examples", command.Example)
	for _, group := range command.Groups() {
		printSection(out, group.Title, listCommands(command, group.ID))
	}
	if len(command.Groups()) == 0 {
		printSection(out, "Commands", listCommands(command, ""))
	}

	title := "Options"
	if command.Name() == "run" {
		for _, group := range optionGroups {
			printFlags(out, group.title, flagsOf(command, group.name))
		}
		title = "Other options"
	}
	others := flagsOf(command, "")
	others.AddFlagSet(command.InheritedFlags())
	printFlags(out, title, others)
	switch {
	case command.HasAvailableSubCommands():
		fmt.Fprintf(out, "\nFor a command's options, see: %s COMMAND --help\n", command.CommandPath())
	case borrowsRunOptions(command):
		fmt.Fprintln(out, "\nIt also takes the run options. See: autosure run --help")
	}
}

func printSection(out io.Writer, title, body string) {
	if body != "" {
		fmt.Fprintf(out, "\n%s:\n%s\n", title, strings.TrimRight(body, "\n"))
	}
}

// plainDefault finds the defaults that pflag adds, which lack the colon of those in our own texts.
var plainDefault = regexp.MustCompile(`\(default(\s)`)

func printFlags(out io.Writer, title string, flags *pflag.FlagSet) {
	width := min(cmp.Or(terminalWidth(out), helpWidth), helpWidth)
	printSection(out, title, plainDefault.ReplaceAllString(flags.FlagUsagesWrapped(width-1), "(default:$1"))
}

// synopsis gives a command's whole name and its arguments.
func synopsis(command *cobra.Command) string {
	if command.HasAvailableSubCommands() {
		return command.CommandPath() + " COMMAND"
	}
	return command.CommandPath() + strings.TrimPrefix(command.Use, command.Name())
}

func listCommands(parent *cobra.Command, group string) string {
	var list strings.Builder
	for _, command := range parent.Commands() {
		if command.GroupID == group && command.IsAvailableCommand() {
			fmt.Fprintf(&list, "  %-11s %s\n", command.Name(), command.Short)
		}
	}
	return list.String()
}

// flagsOf gives a command's flags of one group of run options, or for the group "" those that are no run options.
func flagsOf(command *cobra.Command, group string) *pflag.FlagSet {
	set := pflag.NewFlagSet(group, pflag.ContinueOnError)
	set.SortFlags = false
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if first(flag.Annotations[config.FlagGroup]) == group {
			set.AddFlag(flag)
		}
	})
	return set
}

func borrowsRunOptions(command *cobra.Command) bool {
	return command.Name() != "run" && flagsOf(command, optionGroups[0].name).HasFlags()
}
