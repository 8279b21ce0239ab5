// Package targets gives a repository all of ggmlpack's jobs as Mage targets:
//
//	import (
//		//mage:import
//		_ "github.com/ggmlpack/ggmlpack/targets"
//	)
//
// Each target runs the ggmlpack command of the same name in process, and reads the same ggmlpack.yaml.
package targets

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/magefile/mage/mg"

	"github.com/ggmlpack/ggmlpack/internal/cli"
	"github.com/ggmlpack/ggmlpack/loader"
)

// The loader tries each driver in a copy of the running program, which here is Mage's.
func init() { loader.Init() }

// run executes one command. Its message has been printed, so the error carries only the status.
func run(ctx context.Context, args []string, more ...string) error {
	if status := cli.Run(ctx, slices.Concat(args, more), os.Stdout, os.Stderr); status != 0 {
		return mg.Fatalf(status, "%s failed", args[0])
	}
	return nil
}

// options turns the optional arguments that were given into flags.
func options(given map[string]*string) []string {
	var flags []string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if given[name] != nil {
			flags = append(flags, "--"+name+"="+*given[name])
		}
	}
	return flags
}

func on(flag *bool) bool { return flag != nil && *flag }

func switched(name string, flag *bool) []string {
	if on(flag) {
		return []string{"--" + name}
	}
	return nil
}

func valueOr(value *string, fallback string) string {
	if value == nil {
		return fallback
	}
	return *value
}

const defaultRelease = "dist"
