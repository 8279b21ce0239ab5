package source

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/remote/retry"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

func git(ctx context.Context, dir string, args ...string) (string, error) {
	output, err := proc.Output(ctx, gitCommand(ctx, dir, args...))
	return string(output), err
}

// remoteGit ends a git that reports no progress. git's own limits cover neither ssh nor a connection's start.
// It gets one try, so it may be silent for as long as two tries of a download.
func remoteGit(ctx context.Context, dir string, args ...string) (string, error) {
	limit := 2 * retry.StallLimit()
	ctx, watchdog := retry.Watch(ctx, limit, nil)
	defer watchdog.Stop()
	cmd := gitCommand(ctx, dir, args...)
	cmd.Stderr = signOfLife(func() { watchdog.Expect(limit) })
	output, err := proc.Output(ctx, cmd)
	return string(output), watchdog.Explain(err)
}

type signOfLife func()

func (seen signOfLife) Write(p []byte) (int, error) {
	seen()
	return len(p), nil
}

func stalled(err error) bool { return errors.As(err, new(retry.Stall)) }

// gitCommand runs with the user's credentials and URL rewrites, but asks nothing and leaves an index as it is.
func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	// git shows no progress for a pack that it unpacks as it arrives.
	settings := []string{"-c", "core.fsmonitor=false", "-c", "fetch.unpackLimit=1"}
	if args[0] == "checkout" || args[0] == "submodule" {
		settings = append(settings, "-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c", "core.hooksPath="+os.DevNull)
	}
	cmd := proc.Command(ctx, "git", append(settings, args...)...)
	cmd.Dir = dir
	// A git hook that runs a build has these set to its own repository.
	cmd.Env = slices.DeleteFunc(cmd.Env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(
			[]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name,
		)
	})
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	if os.Getenv("SSH_ASKPASS") == "" {
		// git runs in a process group of its own, where a question from ssh would stop it for good.
		cmd.Env = append(cmd.Env, "SSH_ASKPASS=false", "SSH_ASKPASS_REQUIRE=force")
	}
	return cmd
}
