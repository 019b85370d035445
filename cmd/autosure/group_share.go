package main

import "github.com/spf13/cobra"

func shareCommands(*env) []*cobra.Command { return nil }
