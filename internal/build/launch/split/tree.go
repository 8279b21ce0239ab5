package split

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
)

// Tools are what a recipe says of one module's halves.
type Tools struct {
	// MachineCXX is the gcc for this machine, whose headers the device half reads.
	MachineCXX string
	// Clang is as in [Settings], and Env as in [launch.Traits].
	Clang string
	Env   map[string]string
}

type launcher struct {
	compiler Compiler
	tree     launch.Tree
	tools    Tools
}

// Launcher returns the launcher that has this compiler take over a tree's files.
func (c Compiler) Launcher(tree launch.Tree, tools Tools) launch.Launcher {
	return launcher{c, tree, tools}
}

// splits reports whether the tools and the machine allow what the recipe asks for.
func (l launcher) splits() bool { return l.tree.Locked && l.tree.Self != "" }

func (l launcher) Traits() launch.Traits {
	language := l.compiler.Language
	traits := launch.Traits{
		Inputs: cache.Inputs{language: l.compiler.Method + l.tree.Portable(l.tools.Clang)},
		Env:    l.tools.Env,
	}
	if l.splits() {
		targets := strings.Split(l.tree.Module.Options["CMAKE_"+language+"_ARCHITECTURES"], ";")
		traits.DeviceTargets = l.compiler.group(targets)
	}
	return traits
}

// group leaves each target alone, but for those that share their work.
func (c Compiler) group(targets []string) [][]string {
	var groups [][]string
	shared := -1
	for _, target := range targets {
		switch {
		case c.SharesWork == nil || !c.SharesWork(target):
			groups = append(groups, []string{target})
		case shared < 0:
			shared = len(groups)
			groups = append(groups, []string{target})
		default:
			groups[shared] = append(groups[shared], target)
		}
	}
	return groups
}

func (l launcher) Prefix(run launch.Run, step launch.Step, inner []string) []string {
	if string(step) != l.compiler.Language || !l.splits() {
		return inner
	}
	// The user's launcher is left out, as it would be handed only steps that it does not know.
	path, _ := l.settingsFile(run)
	return []string{l.tree.Self, l.compiler.marker(), path}
}

// Prepare writes the files that the jobs read, and removes what a killed build left.
func (l launcher) Prepare(run launch.Run, _ launch.Chain) ([]string, error) {
	if !l.splits() {
		return nil, nil
	}
	path, content := l.settingsFile(run)
	dir := filepath.Dir(path)
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	return nil, errors.Join(fsutil.WriteFile(path, content), os.CopyFS(dir, l.compiler.Headers))
}

// settingsFile has a path that changes with the settings and the method, so that Ninja compiles again when they do.
func (l launcher) settingsFile(run launch.Run) (path string, content []byte) {
	s := Settings{Cache: l.tree.Cache, Tree: l.tree.Dir, Store: run.Parts.Dir, Clang: l.tools.Clang}
	if run.Fresh {
		s.Store = filepath.Join(l.tree.Dir, "device-code")
	}
	if l.tree.CXX != l.tools.MachineCXX {
		s.CrossCXX = l.tree.CXX
	}
	content, _ = json.Marshal(s)
	name := fsutil.HashBytes([]byte(string(content) + l.compiler.Method))[:8] + ".json"
	return filepath.Join(s.Tree, l.compiler.api(), name), content
}
