package cli

import "github.com/spf13/cobra"

func loadCommands(*app) []*cobra.Command { return nil }
