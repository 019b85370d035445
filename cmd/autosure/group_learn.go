package main

import "github.com/spf13/cobra"

func learnCommands(e *env) []*cobra.Command {
	return []*cobra.Command{proposeCommand(e), proposalsCommand(e), approveCommand(e), rejectCommand(e), rollbackCommand(e), validateCommand(e)}
}
