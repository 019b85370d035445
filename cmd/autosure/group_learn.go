package main

import "github.com/spf13/cobra"

func learnCommands(*env) []*cobra.Command { return nil }
