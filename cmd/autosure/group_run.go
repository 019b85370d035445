package main

import "github.com/spf13/cobra"

func runCommands(e *env) []*cobra.Command {
	return []*cobra.Command{runCommand(e), resumeCommand(e), stopCommand(e), applyCommand(e), watchCommand(e), sendCommand(e)}
}
