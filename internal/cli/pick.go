package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
)

func pickCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pick FROM",
		Short: "Say what would be loaded and downloaded, and why not the rest",
		Long:  "Say what would be loaded and downloaded, and why not the rest. No part is fetched.\n\n" + fromHelp,
		Args:  cobra.ExactArgs(1),
	}
	var from jobs.From
	addFromFlags(cmd, &from)
	addHostFlag(cmd, &from)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		from.Location = args[0]
		source, options, err := from.Locate(a.progress)
		if err != nil {
			return err
		}
		choice, err := loader.Pick(cmd.Context(), source, options...)
		if err != nil {
			return err
		}
		a.report(choice, func(out io.Writer) {
			printChoice(out, *choice,
				[]string{"download", fmt.Sprintf("%s of %d parts", ui.Size(choice.Download), len(choice.Parts))})
		})
		return nil
	}
	return cmd
}

func printChoice(out io.Writer, choice loader.Choice, more ...[]string) {
	rows := [][]string{
		{"ggml", choice.GGML.Version + " for " + string(choice.Platform)},
		{"level", choice.Level},
		{"chosen", joinSet(choice.Chosen...)},
	}
	if choice.Project.Name != "" {
		rows = slices.Insert(rows, 0, []string{"project", choice.Project.String()})
	}
	for _, card := range choice.Cards {
		rows = append(rows, []string{
			"card",
			fmt.Sprintf(
				"%s; routes: %s",
				joinSet(card.Name, string(card.Type), memorySize(card.Memory),
					identityOf(card.Identity)),
				cmp.Or(joinSet(card.Routes...), "none"),
			),
		})
		for _, rejection := range card.Rejected {
			if slices.Contains(choice.Chosen, rejection.Backend) {
				rows = append(rows, []string{"", "not through " + rejection.String()})
			}
		}
	}
	for _, rejection := range choice.Rejected {
		rows = append(rows, []string{"rejected", rejection.String()})
	}
	for _, notice := range choice.Notices {
		rows = append(rows, []string{"notice", notice})
	}
	for _, part := range choice.Later {
		rows = append(
			rows,
			[]string{"later", fmt.Sprintf("%s (%s), which an update fetches", part.ID, ui.Size(part.Download))},
		)
	}
	ui.Table(out, append(rows, more...))
}
