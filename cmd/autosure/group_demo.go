package main

import "github.com/spf13/cobra"

func demoCommands(e *env) []*cobra.Command {
	return []*cobra.Command{demoCommand(e), demoAgentCommand(e)}
}
