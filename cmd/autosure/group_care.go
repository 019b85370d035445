package main

import "github.com/spf13/cobra"

func careCommands(*env) []*cobra.Command { return nil }
