package cmake

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/budget"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/shareobj"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// launchesSelf reports whether the tree's steps start through ggmlpack itself, and so draw on the budget one by one.
// Windows lacks selfLink, so a tree there holds its share throughout.
func (t *Tree) launchesSelf() bool { return runtime.GOOS != "windows" }

// launcherHook puts a generator's steps, which are custom commands, on the budget too. It is no part of a key.
func (t *Tree) launcherHook() string {
	if !t.isGenerator || !t.launchesSelf() {
		return ""
	}
	return "set_property(GLOBAL PROPERTY RULE_LAUNCH_CUSTOM " + cmakeText(
		proc.Quote(budget.Launcher(t.selfLink())...),
	) + ")\n"
}

// SharesObjects reports whether each distinct object of the tree is made once.
func (t *Tree) SharesObjects() bool {
	return t.launchesSelf() && t.Family == "cpu" && t.Platform.Arch() == "amd64"
}

func (t *Tree) objectStore() string { return filepath.Join(t.Dir, "objects") }

// selfLink leads to the running program by a path that stays put, so that Ninja sees the same commands after an upgrade.
func (t *Tree) selfLink() string { return filepath.Join(t.Dir, "ggmlpack") }

func (t *Tree) linkSelf() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	_ = os.Remove(t.selfLink())
	return os.Symlink(self, t.selfLink())
}

// launcherVariables say how compiles are started. The user's launcher changes no output, so it is no part of a key.
func (t *Tree) launcherVariables(run Run) map[string]string {
	launcher := run.Launcher
	if t.SharesObjects() {
		launcher = strings.Join(shareobj.Launcher(t.selfLink(), t.objectStore(), launcher), ";")
	}
	variables := map[string]string{}
	if t.launchesSelf() {
		budgeted := strings.Join(budget.Launcher(t.selfLink()), ";")
		variables["CMAKE_CXX_LINKER_LAUNCHER"] = budgeted
		launcher = strings.TrimSuffix(budgeted+";"+launcher, ";")
	}
	if launcher != "" {
		for _, language := range []string{"C", "CXX", "CUDA", "HIP"} {
			variables["CMAKE_"+language+"_COMPILER_LAUNCHER"] = launcher
		}
	}
	if t.SplitsCUDA() {
		// The user's launcher would be handed only steps that it does not know.
		variables["CMAKE_CUDA_COMPILER_LAUNCHER"] = strings.Join(
			append(budget.Launcher(t.selfLink()), t.cudaSettings(run).Launcher(t.selfLink())...), ";",
		)
	}
	return variables
}
