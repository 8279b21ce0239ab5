package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

func signCommand(a *app) *cobra.Command {
	var job jobs.SignBinaries
	var binaries bool
	cmd := &cobra.Command{
		Use:   "sign RELEASE",
		Short: "Sign a release's index with a minisign key, or its Windows and macOS binaries",
		Long: "Sign a release's index with a minisign key. The signature is published with the index.\n\n" +
			"Without --key, " + jobs.SignKeyVariable + " holds the key file's text.\n" +
			jobs.SignPasswordVariable + " holds its password, if it has one.\n\n" +
			"--binaries runs the configuration's `sign` command on the release's own Windows and macOS binaries,\n" +
			"and records their new hashes. Then it signs the index, if there is a key.",
		Example: "  minisign -G -p release.pub -s release.key\n  ggmlpack sign dist --key release.key\n" +
			"  ggmlpack sign dist --binaries",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.Index.Release = args[0]
			switch {
			case binaries:
				return run(cmd.Context(), a, job.Run, printSignedBinaries)
			case job.IfAny || job.Config != "":
				return fault.Inputf("--if-any and --config go with --binaries")
			}
			return run(cmd.Context(), a, job.Index.Run, PrintSigned)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&job.Index.KeyFile, "key", "", "the secret key's file")
	flags.BoolVar(&binaries, "binaries", false, "run the configuration's sign command on the release's binaries")
	flags.BoolVar(&job.IfAny, "if-any", false, "with --binaries, succeed if there is no sign command or no file for it")
	addConfigFlag(cmd, &job.Config)
	return cmd
}

func addNoSignFlag(cmd *cobra.Command, p *jobs.Project) {
	cmd.Flags().BoolVar(&p.NoSign, "no-sign", false, "leave the configuration's sign command to a later sign --binaries")
}

// PrintSigned prints where the signature is.
func PrintSigned(out io.Writer, result *jobs.Signed) { fmt.Fprintln(out, "wrote", result.Signature) }

func printSignedBinaries(out io.Writer, result *jobs.SignedBinaries) {
	var rows [][]string
	for _, file := range result.Files {
		rows = append(rows, []string{"signed", file.Part, file.Path})
	}
	ui.Table(out, rows)
	if len(rows) == 0 {
		fmt.Fprintln(out, "no binary was signed")
	}
	if result.Signature != "" {
		fmt.Fprintln(out, "wrote", result.Signature)
	}
}
