package cli

import (
	"cmp"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/fault"
	"github.com/ggmlpack/ggmlpack/internal/ui"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/tarball"
)

func packCommand(a *app) *cobra.Command {
	var format, out string
	cmd := &cobra.Command{
		Use:     "pack RELEASE",
		Short:   "Write a release as archives",
		Example: "  ggmlpack pack dist --format tar",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if format != "tar" {
				return fault.Inputf("unknown format %q; use tar", format)
			}
			rel, err := publish.Open(args[0], publish.Options{Log: a.stderr})
			if err != nil {
				return err
			}
			out = cmp.Or(out, rel.Dir)
			artifacts, err := tarball.Pack(cmd.Context(), rel, out)
			if err != nil {
				return err
			}
			return a.report(map[string]any{"destination": out, "artifacts": artifacts}, func(w io.Writer) {
				var rows [][]string
				for _, artifact := range artifacts {
					rows = append(rows, []string{string(artifact.Status), ui.Size(artifact.Size), filepath.Join(out, artifact.Name)})
				}
				ui.Table(w, rows)
			})
		},
	}
	cmd.Flags().StringVar(&format, "format", "tar", "what to write: tar (which gives .zip for Windows)")
	cmd.Flags().StringVar(&out, "out", "", "the folder to write into (default: the release's)")
	return cmd
}
