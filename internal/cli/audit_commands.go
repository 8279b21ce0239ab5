package cli

import "github.com/spf13/cobra"

func auditCommands(a *app) []*cobra.Command { return []*cobra.Command{auditCommand(a), whyCommand(a)} }
