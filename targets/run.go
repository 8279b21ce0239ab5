// Package targets gives a repository all of ggmlpack's jobs as Mage targets:
//
//	import (
//		//mage:import
//		_ "github.com/ggmlpack/ggmlpack/targets"
//	)
//
// Each target runs the ggmlpack command of the same name, and reads the same ggmlpack.yaml. Its flags are the command's
// without their inner dashes, so --dry-run is -dryrun.
//
// A target's Go signature changes when it gains a flag. From Go, call [Run] instead.
package targets

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/magefile/mage/mg"

	"github.com/ggmlpack/ggmlpack/internal/cli"
	"github.com/ggmlpack/ggmlpack/loader"
)

// The loader tries each driver in a copy of the running program, which here is Mage's.
func init() { loader.Init() }

const (
	defaultRelease = "dist"
	wrongUse       = 2
)

// Run runs one ggmlpack command line in this process, for a target of your own. It prints what the command prints,
// so the error carries only the exit status.
func Run(ctx context.Context, args ...string) error {
	if status := cli.Run(ctx, args, os.Stdout, os.Stderr); status != 0 {
		return mg.Fatalf(status, "ggmlpack ended with status %d", status)
	}
	return nil
}

// flags holds a target's optional parameters under the names of the command's flags.
// A value is a *string, a *bool or an *int, which is nil if it was left out, or else a []string.
type flags map[string]any

func (f flags) args() []string {
	var args []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		for _, text := range texts(f[name]) {
			args = append(args, "--"+name+"="+text)
		}
	}
	return args
}

func texts(parameter any) []string {
	switch given := parameter.(type) {
	case *string:
		if value(given) != "" {
			return []string{*given}
		}
	case *bool:
		if value(given) {
			return []string{"true"}
		}
	case *int:
		if given != nil {
			return []string{strconv.Itoa(*given)}
		}
	case []string:
		return given
	}
	return nil
}

// run runs a command, such as "cache prune", with a target's flags and arguments.
func run(ctx context.Context, command string, given flags, arguments ...string) error {
	if err := refuseFlags(arguments...); err != nil {
		return err
	}
	return Run(ctx, slices.Concat(strings.Fields(command), given.args(), arguments)...)
}

// refuseFlags is needed because Mage takes the words after a target for its arguments, whatever they look like.
func refuseFlags(arguments ...string) error {
	for _, argument := range arguments {
		if cli.StartsWithDash(argument) {
			remedy := fmt.Sprintf("put flags after the arguments, or write ./%s for a path", argument)
			return mg.Fatalf(wrongUse, "%s stands where the target needs an argument; %s", argument, remedy)
		}
	}
	return nil
}

// value returns an optional argument, or the zero value if it was left out.
func value[T any](argument *T) (given T) {
	if argument != nil {
		given = *argument
	}
	return given
}

func releaseDir(argument *string) string { return cmp.Or(value(argument), defaultRelease) }

// list splits an argument at its commas.
func list(argument string) []string {
	return strings.FieldsFunc(argument, func(r rune) bool { return r == ',' })
}
