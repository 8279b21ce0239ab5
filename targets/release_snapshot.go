package targets

import (
	"context"
	"errors"
	"os"
	"os/exec"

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
	if !isRelease(defaultRelease) {
		if err := Run(ctx, "build", "host"); err != nil {
			return err
		}
	}
	cmd := proc.Command(ctx, command[0], append(command[1:], "release", "--snapshot", "--clean")...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
