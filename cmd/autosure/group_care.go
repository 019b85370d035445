package main

import "github.com/spf13/cobra"

func careCommands(e *env) []*cobra.Command {
	return []*cobra.Command{initCommand(e), serviceCommand(e), doctorCommand(e)}
}
