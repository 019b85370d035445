package main

import (
	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/remote"
)

// bindShareFlags adds the flags of every command that talks to a remote.
func bindShareFlags(command *cobra.Command, e *env) *remote.Options {
	options := &remote.Options{Say: e.tell}
	flags := command.Flags()
	flags.StringVar(&options.Remote, "remote", "", "the remote's `NAME` (default: origin)")
	flags.StringVar(&options.Base, "base", "",
		"the `BRANCH` that pull requests go to (default: the remote's default branch)")
	flags.BoolVar(&options.IncludeUncommitted, "include-uncommitted", false,
		"also push the uncommitted changes that the run started from")
	flags.StringArrayVar(&options.AllowSecrets, "allow-secret", nil,
		"push what looks like a secret in the files of this `GLOB`, or in this commit (repeats)")
	return options
}

// bindPullFlags is bindShareFlags for a command that opens a run's pull request.
func bindPullFlags(command *cobra.Command, e *env) *remote.Options {
	options, flags := bindShareFlags(command, e), command.Flags()
	flags.BoolVar(&options.Squash, "squash", false, "push the kept work as one commit")
	flags.StringVar(&options.Upstream, "upstream", "",
		"the `NAME` of the remote that the pull request goes to (default: the one that yours is a fork of)")
	return options
}
