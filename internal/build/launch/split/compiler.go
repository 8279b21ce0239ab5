// Package split is what the launchers for CUDA and HIP share. Each takes its compiler's work on a file apart.
//
// The device half is compiled once for each GPU target, as for this machine, and is cached for every platform.
// The host half is compiled for the platform, around that code. No object is written unless the two halves agree.
package split

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/launch"
)

// Compiler is one vendor's way to compile the halves.
type Compiler struct {
	// Language is CMake's name for the files that it takes over.
	Language string
	// Method names the way that the halves are compiled and joined. It is an input of the module.
	Method string
	// Headers has a folder "include", which adapts the vendor's headers to clang and MinGW.
	Headers fs.FS
	// SharesWork, if set, picks the GPU targets that share most of their work with each other.
	SharesWork func(target string) bool
	// Compile does what the compiler's command would.
	Compile func(ctx context.Context, j *Job, c Command) error
}

// Settings are what a job needs to know beyond the compiler's command.
type Settings struct {
	// Cache holds the toolchains, and Tree the sources and the build folder. No output tells where either lies.
	Cache, Tree string
	// Store is the folder of cache entries that device code is kept in.
	Store string
	// CrossCXX is the gcc for the module's platform, if that is not this machine's.
	CrossCXX string
	// Clang compiles the host half if it is set, which is for Windows.
	Clang string
}

func (c Compiler) api() string    { return strings.ToLower(c.Language) }
func (c Compiler) marker() string { return "--ggmlpack-split-" + c.api() }

// Serve does one compile and exits, if this program was started for that. Call it from an init function.
func (c Compiler) Serve() {
	launch.Serve(c.marker(), 2, func(ctx context.Context, args []string) error { return c.serve(ctx, args[0], args[1:]) })
}

func (c Compiler) serve(ctx context.Context, settingsPath string, step Command) error {
	j := &Job{Env: os.Environ(), Stderr: os.Stderr, api: c.api(), folder: filepath.Dir(settingsPath)}
	data, err := os.ReadFile(settingsPath)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &j.Settings); err != nil {
		return err
	}
	if err := j.start(step.Value("-c")); err != nil {
		return err
	}
	defer os.RemoveAll(j.Scratch)
	if err := c.Compile(ctx, j, step); err != nil {
		return fmt.Errorf("%s: %w", j.Name, err)
	}
	return nil
}
