package cli

import (
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

func devicesCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "devices FROM",
		Short: "Load a release and list its devices",
		Long:  "Load a release and list its devices.\n\n" + fromHelp,
		Args:  cobra.ExactArgs(1),
	}
	var job jobs.Load
	addFromFlags(cmd, &job.From)
	addAllFlag(cmd, &job.All)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job.From.Location = args[0]
		return run(cmd.Context(), a, job.Devices, printDevices)
	}
	return cmd
}

func printDevices(out io.Writer, r *jobs.Devices) {
	printChoice(out, r.Choice, versionRows(r.Choice)...)
	rows := [][]string{{"#", "DEVICE", "BACKEND", "TYPE", "MEMORY", "IDENTITY", "DESCRIPTION"}}
	for i, d := range r.Devices {
		name := d.Name
		if d.Default {
			name += " (default)"
		}
		rows = append(
			rows,
			[]string{
				strconv.Itoa(i),
				name,
				string(d.Backend),
				string(d.Type),
				memorySize(d.Memory),
				identityOf(d.Identity),
				d.Description,
			},
		)
	}
	fmt.Fprintln(out)
	ui.Table(out, rows)
}
