package shareobj

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
)

type launcher struct{ self, objects string }

// For returns the launcher for a tree of x86 levels.
func For(tree launch.Tree) launch.Launcher {
	if tree.Self == "" || tree.Family != "cpu" || tree.Platform.Arch() != "amd64" {
		return nil
	}
	return launcher{self: tree.Self, objects: filepath.Join(tree.Dir, "objects")}
}

func (l launcher) Traits() launch.Traits {
	return launch.Traits{
		Inputs: cache.Inputs{"shared objects": Method},
		Affects: func(part bundles.Part) bool {
			return slices.ContainsFunc(part.Requires, func(r bundles.Requirement) bool { return Affects(r.Names) })
		},
	}
}

func (l launcher) Prefix(_ launch.Run, step launch.Step, inner []string) []string {
	if !step.IsCompile() {
		return inner
	}
	// As this launcher is the innermost, inner is the user's launcher or nothing.
	return Launcher(l.self, l.objects, strings.Join(inner, " "))
}

func (l launcher) Prepare(launch.Run, launch.Chain) ([]string, error) {
	return nil, ForgetTexts(l.objects)
}
