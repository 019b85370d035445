package main

import "github.com/spf13/cobra"

func shareCommands(e *env) []*cobra.Command {
	return []*cobra.Command{reportCommand(e)}
}
