package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func hostCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "host",
		Short: "Describe this machine: CPU, C library, drivers and GPUs",
		Long:  "Describe this machine, asking every driver anew. With --json, the output replays the choice anywhere: ggmlpack pick FROM --host FILE.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			query := host.Everything()
			query.Memory = string(store.At("").Answers())
			query.Refresh = true
			description, err := host.Describe(cmd.Context(), query)
			if err != nil {
				return err
			}
			a.report(description, func(out io.Writer) { printHost(out, description) })
			return nil
		},
	}
}

func printHost(out io.Writer, d *host.Description) {
	machine := tools.Machine{Features: d.CPUFeatures}
	var best matrix.Level
	for _, level := range matrix.Levels(d.Platform) {
		if level.Rank > best.Rank && machine.Runs(level) {
			best = level
		}
	}
	system := d.OSVersion
	if d.WSL {
		system += " (WSL)"
	}
	if d.Jetson {
		system += " (Jetson)"
	}
	rows := slices.DeleteFunc([][]string{
		{
			"platform",
			string(d.Platform),
		},
		{"system", system},
		{"level", best.Name},
		{"features", strings.Join(d.CPUFeatures, " ")},
		{"glibc", d.Glibc},
		{"libstdc++", d.Libstdcxx},
	}, func(row []string) bool { return row[1] == "" })
	for _, name := range slices.Sorted(maps.Keys(d.Variables)) {
		rows = append(rows, []string{"variable", name + "=" + d.Variables[name]})
	}
	for _, driver := range d.Drivers {
		rows = append(
			rows,
			[]string{
				string(driver.API),
				string(driver.State) + ": " + cmp.Or(driver.Problem, joinSet(driver.Version, driver.Release, driver.Library)),
			},
		)
		if driver.Notice != "" {
			rows = append(rows, []string{"", driver.Notice})
		}
		for _, device := range driver.Devices {
			rows = append(rows, []string{
				"",
				fmt.Sprintf(
					"%d  %s",
					device.Index,
					joinSet(device.Name, string(device.Type), device.Target, memorySize(device.Memory),
						identityOf(device.Identity), device.Driver, device.Unfit),
				),
			})
		}
	}
	ui.Table(out, rows)
}

// joinSet lists the texts that are not empty.
func joinSet[S ~string](texts ...S) string {
	var set []string
	for _, text := range texts {
		if text != "" {
			set = append(set, string(text))
		}
	}
	return strings.Join(set, ", ")
}

func memorySize(bytes uint64) string {
	if bytes == 0 {
		return ""
	}
	return ui.Size(int64(bytes))
}

func identityOf(id host.Identity) string { return cmp.Or(id.PCI, id.UUID, id.LUID) }
