package cli

import "github.com/spf13/cobra"

func publishCommands(a *app) []*cobra.Command {
	return []*cobra.Command{packCommand(a), publishCommand(a), signCommand(a), mergeCommand(a)}
}
