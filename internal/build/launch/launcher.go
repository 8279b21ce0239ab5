package launch

import (
	"context"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Launcher stands before some steps of one build tree.
type Launcher interface {
	// Traits are the same in every run.
	Traits() Traits
	// Prefix returns the words that start a step. inner are those of the launchers that are nearer to the compiler.
	// A launcher that leaves the step alone returns inner.
	Prefix(run Run, step Step, inner []string) []string
	// Prepare readies the configured tree, and returns NAME=value entries for Ninja's environment.
	Prepare(run Run, inner Chain) (env []string, err error)
}

// Traits are what a plan must know of a launcher.
type Traits struct {
	// Inputs name all by which the launcher changes the output. They go into the keys of parts and of objects.
	Inputs cache.Inputs
	// Affects, if set, picks the parts whose keys get the Inputs.
	Affects func(part bundles.Part) bool
	// Env is added to the environment of every command of the tree. It is in no key, so it must change no output.
	Env map[string]string
	// DeviceTargets are the GPU targets whose code the launcher caches one by one, for all platforms.
	// Those of one group share most of their work, if they are compiled together.
	DeviceTargets [][]string
}

// Step is a kind of build step: the name of the CMake language that it compiles, or one of the constants.
type Step string

// The steps that are no compiles.
const (
	Link Step = "link"
	// Generate is any step of a tree's generated sources.
	Generate Step = "generate"
)

// Compiles lists the steps that compile.
func Compiles() []Step {
	steps := []Step{"C", "CXX"}
	for _, language := range backends.GPULanguages() {
		steps = append(steps, Step(language.Name))
	}
	return steps
}

// IsCompile reports whether the step is one of [Compiles].
func (s Step) IsCompile() bool { return s != Link && s != Generate }

// Tree is what a launcher is told of a build tree.
type Tree struct {
	Platform matrix.Platform
	// Family is the backend's folder under ggml's src, less "ggml-". The core has none.
	Family string
	Module recipes.Module
	// CXX is the platform's C++ compiler.
	CXX string
	// Locked is set when all the tools come from the lock.
	Locked bool
	// MemoryPerStep is the most that one compile takes, in bytes.
	MemoryPerStep int64

	// Cache holds the toolchains and all trees. Dir holds Source and the build folder.
	Cache, Dir, Source string
	// Self leads to this program. It is empty on a machine where steps cannot start through it.
	Self string
	// Portable takes the cache's own place out of a text that goes into a key.
	Portable func(text string) string
	// HiddenInputs are all that decides an object and that its command does not show, apart from the launchers.
	HiddenInputs cache.Inputs
}

// Run says how steps are started this time. None of it changes their output.
type Run struct {
	Budget Budget
	// UserLauncher is a program that each compile is handed to, such as distcc.
	UserLauncher string
	// Fresh forbids reusing any earlier work.
	Fresh bool
	// Parts is where a launcher may keep work of its own.
	Parts cache.Parts
	// Ccache, if set, keeps objects for all trees. Socket, if set, answers for the shared cache.
	Ccache, Socket string
}

// Budget shares the machine's cores and memory. Package budget implements it.
type Budget interface {
	Steps(memory int64) int
	Spend(ctx context.Context, cores int, memory int64, work func() error) error
	Variable(memory int64) string
}
