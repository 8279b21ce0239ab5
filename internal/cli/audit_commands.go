package cli

import "github.com/spf13/cobra"

func auditCommands(*app) []*cobra.Command { return nil }
