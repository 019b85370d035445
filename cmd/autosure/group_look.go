package main

import "github.com/spf13/cobra"

func lookCommands(*env) []*cobra.Command { return nil }
