package cli

import (
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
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
	printChoice(out, r.Choice, append(blasRows(r.Devices), versionRows(r.Choice)...)...)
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

// blasRows says, for each backend that has the choice, whose matrix products it uses.
func blasRows(devices []loader.Device) [][]string {
	var rows [][]string
	seen := map[matrix.Backend]bool{}
	for _, device := range devices {
		if device.BLAS != "" && !seen[device.Backend] {
			seen[device.Backend] = true
			rows = append(rows, []string{"blas", fmt.Sprintf("%s, for %s", device.BLAS, device.Backend)})
		}
	}
	return rows
}
