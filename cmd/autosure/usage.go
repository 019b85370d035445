package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// explainArguments has a command, and those below it, show how it is written when it gets too few or too many.
func explainArguments(command *cobra.Command) {
	for _, below := range command.Commands() {
		explainArguments(below)
	}
	validate := command.Args
	if validate == nil || command.HasSubCommands() {
		return
	}
	command.Args = func(command *cobra.Command, args []string) error {
		err := validate(command, args)
		if err == nil || fault.IsUsage(err) {
			return err
		}
		problem := "an argument is missing"
		for fewer := range args {
			if validate(command, args[:fewer]) == nil {
				problem = fmt.Sprintf("the argument %q is one too many", text.Line(args[fewer], 40))
			}
		}
		return fmt.Errorf("%s; write it like: %s %s", problem, command.Parent().CommandPath(), command.Use)
	}
}

// suggestFlag adds the nearest flag to the error about an unknown one.
func suggestFlag(command *cobra.Command, err error) error {
	const mostEdits = 2
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, flag.Name)
		}
	})
	if nearest, edits := text.Nearest(unknown.GetSpecifiedName(), names); edits <= mostEdits {
		return fmt.Errorf("%w; did you mean --%s?", err, nearest)
	}
	return err
}
