package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

func checkCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FROM",
		Short: "Load a release, compute on each device and compare with a reference",
		Long: "Load a release, trusting nothing remembered, and compute float and quantised matrix products on each device.\n" +
			"The CPU's are compared with a reference computed in Go, and the others with the CPU's.\n\n" + fromHelp,
		Args: cobra.ExactArgs(1),
	}
	var job jobs.Load
	addFromFlags(cmd, &job.From)
	addAllFlag(cmd, &job.All)
	var emulated jobs.EmulatedCheck
	cmd.Flags().StringVar(&emulated.Platform, "platform", "",
		"check each CPU level of this `platform`, under qemu or wine")
	cmd.Flags().StringVar(&emulated.Runner, "runner", "",
		"with --platform: the ggmlpack `program` for that platform (default: compile the loader with Go)")
	cmd.Flags().StringVar(&emulated.Sysroot, "sysroot", "",
		"with --platform: the `folder` that holds that platform's C library, or its wine")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job.From.Location = args[0]
		emulated.From = job.From
		if emulated.Platform != "" {
			return run(cmd.Context(), a, emulated.Run, printEmulated)
		}
		return run(cmd.Context(), a, job.Check, PrintCheck)
	}
	return cmd
}

// PrintCheck prints the devices, and how each matrix product came out.
func PrintCheck(out io.Writer, r *jobs.Checked) {
	printDevices(out, &jobs.Devices{Choice: r.Choice, Devices: r.Devices})
	rows := [][]string{{"DEVICE", "MATRIX PRODUCT", "AGAINST", "ERROR", "LIMIT", "RESULT"}}
	for _, p := range r.Products {
		rows = append(
			rows,
			[]string{
				p.Device,
				p.Product,
				p.Against,
				fmt.Sprintf("%.1e", p.Deviation),
				fmt.Sprintf("%.0e", p.Tolerance),
				joinSet(p.Status, p.Message),
			},
		)
	}
	fmt.Fprintln(out)
	ui.Table(out, rows)
}

func printEmulated(out io.Writer, r *jobs.Emulated) {
	fmt.Fprintf(out, "ggml %s for %s\n", r.GGML.Version, r.Platform)
	rows := [][]string{{"LEVEL", "RUN ON", "RESULT"}}
	for _, o := range r.Levels {
		if o.Status == "ok" {
			var devices []string
			for _, product := range o.Products {
				devices = append(devices, product.Device)
			}
			o.Message = fmt.Sprintf("%d matrix products checked on %s",
				len(o.Products), strings.Join(slices.Compact(devices), ", "))
		}
		rows = append(rows, []string{o.Level, o.RanOn, strings.ReplaceAll(o.Status, "-", " ") + ": " + o.Message})
	}
	ui.Table(out, rows)
	for _, o := range r.Levels {
		for _, p := range o.Products {
			if p.Status == "failed" {
				fmt.Fprintf(out, "%s: %s, %s: %s\n", o.Level, p.Device, p.Product, p.Message)
			}
		}
	}
}
