// Package cli reads flags into the jobs of package jobs, and prints their results.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// Run executes one command line and returns its exit status: 0 good, 1 a finding or a failed job, 2 wrong use.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	a := newApp(stdout, stderr)
	root := newRoot(a)
	root.SetArgs(append([]string{}, args...))
	// Cobra runs this hook only after the command line has been accepted.
	accepted := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), checkMisplacedFlags(cmd, args),
			a.checkIdleFlags(cmd))
		accepted = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(fsutil.WithNotices(ctx, a.progress.Printf))
	if err != nil && !accepted {
		// The flags after a wrong one were never read.
		own := beforeDoubleDash(args)
		a.json = a.json || slices.Contains(own, "--json") || slices.Contains(own, "--json=true")
		err = fault.Inputf("%w\nSee `%s --help`.", err, cmd.CommandPath())
	}
	return a.finish(ctx, err)
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:           "ggmlpack",
		Short:         "Build, audit, publish and load ggml for every platform, backend and CPU level",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	addGroup(root, "build", "Build commands:",
		initCommand(a),
		matrixCommand(a),
		doctorCommand(a),
		buildCommand(a),
		importCommand(a),
		lockCommand(a),
		cacheCommand(a),
	)
	addGroup(root, "audit", "Audit commands:",
		auditCommand(a),
		whyCommand(a),
	)
	addGroup(root, "publish", "Publishing commands:",
		smokeCommand(a),
		packCommand(a),
		publishCommand(a),
		accessCommand(a),
		signCommand(a),
		mergeCommand(a),
	)
	addGroup(root, "load", "Loading commands:",
		hostCommand(a),
		pickCommand(a),
		planCommand(a),
		installCommand(a),
		devicesCommand(a),
		checkCommand(a),
		benchCommand(a),
		execCommand(a),
	)
	addGroup(root, "update", "Update and support commands:",
		updateCommand(a),
		versionsCommand(a),
		crashedCommand(a),
		reportCommand(a),
	)
	// Left alone, these two answer a word that they do not know with status 0.
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		case "completion":
			cmd.Args = cobra.NoArgs
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
	return root
}

// The help lists each group's commands in the order in which they are used.
func init() { cobra.EnableCommandSorting = false }

func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = id
		root.AddCommand(cmd)
	}
}

// releaseVersion is set by the linker in released binaries.
var releaseVersion string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && releaseVersion == "" {
		return info.Main.Version
	}
	return releaseVersion
}
