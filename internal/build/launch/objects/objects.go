// Package objects reuses the result of a build step whose command and inputs were seen before, in any tree on any
// machine.
//
// ccache decides and stores. It is given a command without this machine's folders, and ggmlpack as its compiler.
// On a miss that stand-in runs the step exactly as Ninja wrote it, so no output depends on whether a cache was there.
package objects

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/proof"
)

// The settings travel in a variable: in the command, each change of them would make Ninja compile everything again.
const settingsVariable = "GGMLPACK_OBJECTS"

// Settings say how the steps of one build tree are reused.
type Settings struct {
	// Ccache is the program's path. Without one every step runs.
	Ccache string
	// Self leads to a program that links this package, under the same file name on every machine.
	Self string
	// Cache holds the toolchains and all trees. Tree holds Source and the build folder.
	Cache, Tree, Source string
	// Tools is all that decides an output and that no command shows, such as the environment.
	Tools string
	// IncludeFolders are those that the compilers search untold.
	IncludeFolders []string
	// Launchers are the words that may stand before a compiler.
	Launchers [][]string
	// Socket is where [Serve] answers for the shared cache, if there is one.
	Socket string
}

func (s Settings) store() string { return filepath.Join(s.Cache, "objects", "ccache") }

func (s Settings) places() proof.Places {
	// A step runs in its build folder. If that is unknown, so is every relative path, and the step fails.
	dir, _ := os.Getwd()
	return proof.Places{Cache: s.Cache, Source: s.Source, Build: dir}
}

// configFile is empty. It keeps ccache from reading the user's own, and marks the store as ours.
func (s Settings) configFile() string { return filepath.Join(s.store(), "ggmlpack.conf") }

// Prepare readies the tree for a run of Ninja, and returns the NAME=value that makes [Run] use these settings.
func (s Settings) Prepare() (variable string, err error) {
	if err := fsutil.WriteFile(journalPath(s.Tree), nil); err != nil {
		return "", err
	}
	if s.Ccache != "" {
		fsutil.MarkUsed(s.store())
		if err := fsutil.WriteFile(s.configFile(), nil); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(s)
	return settingsVariable + "=" + string(text), err
}

// Run runs a build step, or puts its result in place without running it.
func Run(ctx context.Context, command []string) error {
	text := os.Getenv(settingsVariable)
	if text == "" {
		return run(ctx, command, os.Environ())
	}
	var s Settings
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return fmt.Errorf("%s: %w", settingsVariable, err)
	}
	st, ok := s.parse(command)
	if !ok {
		return run(ctx, command, os.Environ())
	}
	order, err := s.newOrder(st)
	if err != nil {
		return err
	}
	if s.Ccache == "" {
		err = order.run(ctx)
	} else {
		err = s.throughCcache(ctx, st, order)
	}
	if err != nil {
		return err
	}
	return s.note(st, order.Record.Ran())
}

func run(ctx context.Context, command, env []string) error {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = env
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
