package cudasplit

import (
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
)

type launcher struct{ tree launch.Tree }

// For returns the launcher for a module whose recipe asks for the split.
func For(tree launch.Tree) launch.Launcher {
	if tree.Module.SplitCUDA == nil {
		return nil
	}
	return launcher{tree}
}

// splits reports whether the tools and the machine allow what the recipe asks for.
func (l launcher) splits() bool { return l.tree.Locked && l.tree.Self != "" }

func (l launcher) hostCompiler() string { return l.tree.Module.Options["CMAKE_CUDA_HOST_COMPILER"] }

func (l launcher) Traits() launch.Traits {
	module := l.tree.Module
	traits := launch.Traits{
		Inputs: cache.Inputs{"CUDA": Method + l.tree.Portable(module.SplitCUDA.Clang)},
		// This keeps nvcc from needing the machine's own gcc when CMake asks it where the toolkit lies.
		Env: map[string]string{"NVCC_CCBIN": l.hostCompiler()},
	}
	if l.splits() {
		traits.DeviceTargets = strings.Split(module.Options["CMAKE_CUDA_ARCHITECTURES"], ";")
	}
	return traits
}

func (l launcher) Prefix(run launch.Run, step launch.Step, inner []string) []string {
	if step != "CUDA" || !l.splits() {
		return inner
	}
	// The user's launcher is left out, as it would be handed only steps that it does not know.
	return l.settings(run).Launcher(l.tree.Self)
}

func (l launcher) Prepare(run launch.Run, _ launch.Chain) ([]string, error) {
	if !l.splits() {
		return nil, nil
	}
	return nil, l.settings(run).Prepare()
}

func (l launcher) settings(run launch.Run) Settings {
	s := Settings{Cache: l.tree.Cache, Tree: l.tree.Dir, Store: run.Parts.Dir, Clang: l.tree.Module.SplitCUDA.Clang}
	if run.Fresh {
		s.Store = filepath.Join(l.tree.Dir, "device-code")
	}
	if l.tree.CXX != l.hostCompiler() {
		s.CrossCXX = l.tree.CXX
	}
	return s
}
