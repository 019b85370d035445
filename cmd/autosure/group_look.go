package main

import "github.com/spf13/cobra"

func lookCommands(e *env) []*cobra.Command {
	return []*cobra.Command{statusCommand(e), logCommand(e), showCommand(e), uiCommand(e), auditCommand(e), pruneCommand(e)}
}
