package targets

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build"
	"github.com/ggmlpack/ggmlpack/internal/cli"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// goreleaserModule pins GoReleaser apart from go.mod, to which it would add hundreds of modules.
const goreleaserModule = "tools/goreleaser.mod"

// Snapshot runs GoReleaser on .goreleaser.yaml and publishes nothing. It builds this machine's bundles if there are none.
func (Release) Snapshot(ctx context.Context) error {
	command := []string{"goreleaser"}
	if _, err := exec.LookPath(command[0]); err != nil {
		if _, err := os.Stat(goreleaserModule); err != nil {
			return errors.New("GoReleaser is neither on PATH nor pinned in " + goreleaserModule + "; install it")
		}
		command = []string{"go", "tool", "-modfile=" + goreleaserModule, "goreleaser"}
	}
	if _, err := os.Stat(filepath.Join(defaultRelease, bundles.IndexFile)); err != nil {
		job := jobs.Build{Request: build.Request{Selectors: []string{"host"}, Out: defaultRelease}}
		if err := run(ctx, "build", job.Run, cli.PrintBuild); err != nil {
			return err
		}
	}
	cmd := proc.Command(ctx, command[0], append(command[1:], "release", "--snapshot", "--clean")...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
