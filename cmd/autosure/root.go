package main

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/state/fault"
)

// version is set by the release build.
var version string

const setUpGroup = "Set up and look after"

// Commands are listed in the order in which people need them.
func init() { cobra.EnableCommandSorting = false }

func rootCommand(e *env) *cobra.Command {
	root := &cobra.Command{
		Use:   "autosure",
		Short: "Run coding agents unattended, and keep or revert each change on evidence",
		Long: `Commands work from any folder of a git checkout. RUN is a run's id, in any letter case.
Where it is optional, it defaults to the run that was last started or continued.`,
		Example: `  autosure demo
  autosure run "fix the failing tests" --verify "go test ./..."
  autosure report
  autosure apply`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVarP(&e.dir, "directory", "C", "", "work as if started in `DIR`")
	root.SetHelpFunc(printHelp)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Run", []*cobra.Command{demoCommand(e), runCommand(e), resumeCommand(e), stopCommand(e),
			watchCommand(e), sendCommand(e)}},
		{"Look", []*cobra.Command{statusCommand(e), reportCommand(e), logCommand(e), showCommand(e), uiCommand(e)}},
		{"Merge", []*cobra.Command{applyCommand(e), prCommand(e), rebaseCommand(e), acceptCommand(e), dropCommand(e)}},
		{"Share between machines", []*cobra.Command{syncCommand(e), ciCommand(e)}},
		{"Learn from history", []*cobra.Command{proposeCommand(e), proposalsCommand(e), approveCommand(e),
			rejectCommand(e), rollbackCommand(e), validateCommand(e)}},
		{setUpGroup, []*cobra.Command{initCommand(e), doctorCommand(e), serviceCommand(e),
			auditCommand(e), pruneCommand(e)}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.SetCompletionCommandGroupID(setUpGroup)
	root.SetFlagErrorFunc(suggestFlag)
	explainArguments(root)
	return root
}

// execute runs one command line. Whatever fails before a command starts is bad usage.
func execute(ctx context.Context, e *env, args []string) error {
	root := rootCommand(e)
	root.SetArgs(args)
	root.SetIn(e.in)
	root.SetOut(e.out)
	root.SetErr(e.err)
	started := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := command.ValidateFlagGroups()
		started = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		return fault.AsUsage(fmt.Errorf("%w\nSee: %s --help", err, command.CommandPath()))
	}
	return err
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}
