package main

import "github.com/spf13/cobra"

func demoCommands(*env) []*cobra.Command { return nil }
