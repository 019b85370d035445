package main

import "github.com/spf13/cobra"

func runCommands(*env) []*cobra.Command { return nil }
