package cli

import (
	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
)

const fromHelp = `FROM is a release folder, an installed folder, a bundle archive, the https:// URL of a release, or an oci:// reference.`

// addFromFlags adds the flags of every command that takes FROM.
func addFromFlags(cmd *cobra.Command, f *jobs.From) {
	addChoiceFlags(cmd, f)
	addPinFlags(cmd, f)
	cmd.Flags().BoolVar(&f.Offline, "offline", false, "use what is stored, and no network")
}

func addChoiceFlags(cmd *cobra.Command, f *jobs.From) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.Backends, "backend", nil,
		"use exactly these `backends`, or fail (default: $GGMLPACK_BACKEND, else the best for each GPU)")
	flags.StringSliceVar(&f.Prefer, "prefer", nil, "try these `backends` first")
	flags.StringSliceVar(&f.Without, "without", nil, "leave these `backends` out")
	flags.StringVar(&f.MinMemory, "min-memory", "", "leave out each GPU with less memory than this `size`, such as 6GiB")
	flags.StringVar(&f.Level, "level", "", "use this CPU `level`, or fail")
	flags.StringVar(&f.Variant, "variant", "", "prefer bundles of this `variant`")
	flags.BoolVar(&f.RequireGPU, "require-gpu", false, "fail if no real GPU can be used")
	flags.BoolVar(&f.Software, "allow-software", false, "let a software device serve a backend that has no real one")
	flags.BoolVar(&f.NoRuntime, "no-runtime", false, "leave vendor runtimes out, and use the installed SDK's")
	flags.BoolVarP(&f.Verbose, "verbose", "v", false, "show ggml's log")
}

// addPinFlags adds those that say which versions are acceptable.
func addPinFlags(cmd *cobra.Command, f *jobs.From) {
	flags := cmd.Flags()
	flags.StringVar(&f.Versions, "ggml", "", "refuse a release whose ggml is outside this `range`")
	flags.StringVar(&f.Project.Name, "project", "", "refuse a release whose project does not have this `name`")
	flags.StringVar(&f.Project.Version, "project-version", "",
		"refuse a release whose project is not of this `version` or range")
	flags.StringVar(&f.Project.Commit, "project-commit", "", "refuse a release whose project is not at this `commit`")
	// These are lists, so that a flag given an unset variable is an error and not the absence of a pin.
	flags.StringArrayVar(
		&f.PinKeys,
		"pin-key",
		nil,
		"refuse a release that this minisign public `key`, or the key in this file, has not signed; repeat it to accept several",
	)
	flags.StringArrayVar(&f.PinDigests, "pin-digest", nil, "refuse a release whose index does not have this `SHA-256`")
}

func addHostFlag(cmd *cobra.Command, f *jobs.From) {
	cmd.Flags().StringVar(
		&f.HostFile,
		"host",
		"",
		"choose for the machine described in this `file` by \"ggmlpack host --json\" or \"ggmlpack report\" (- for standard input)",
	)
}

func addAllFlag(cmd *cobra.Command, all *bool) {
	cmd.Flags().BoolVar(all, "all", false, "load every usable backend, not only the best for each GPU")
}
