package cli

import "github.com/spf13/cobra"

func loadCommands(a *app) []*cobra.Command {
	return []*cobra.Command{hostCommand(a), pickCommand(a), installCommand(a), devicesCommand(a), checkCommand(a), benchCommand(a), execCommand(a)}
}
