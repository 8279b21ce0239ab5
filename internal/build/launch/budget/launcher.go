package budget

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/objects"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/offline"
)

const (
	marker = "--ggmlpack-budget"
	// The limits travel in a variable: in the command, each change of them would make Ninja compile everything again.
	variable = "GGMLPACK_STEP_BUDGET"
)

type step struct {
	Budget Budget
	Memory int64
}

type launcher struct{ tree launch.Tree }

// For returns the launcher that makes each step of a tree wait for one core. The step then goes to [objects.Run].
func For(tree launch.Tree) launch.Launcher {
	if tree.Self == "" {
		return nil
	}
	return launcher{tree}
}

func (launcher) Traits() launch.Traits { return launch.Traits{} }

func (l launcher) Prefix(_ launch.Run, _ launch.Step, inner []string) []string {
	return append(Launcher(l.tree.Self), inner...)
}

func (l launcher) Prepare(run launch.Run, _ launch.Chain) ([]string, error) {
	return []string{run.Budget.Variable(l.tree.MemoryPerStep)}, nil
}

// Launcher returns the words to put before a command, so that it waits for one core of the budget in [Budget.Variable].
// self is any program that links this package.
func Launcher(self string) []string { return []string{self, marker} }

// Variable returns the NAME=value that a launcher needs, for steps that each take this much memory.
func (b Budget) Variable(memory int64) string {
	text, _ := json.Marshal(step{b, memory})
	return variable + "=" + string(text)
}

func init() { launch.Serve(marker, 1, runStep) }

func runStep(ctx context.Context, args []string) error {
	text := os.Getenv(variable)
	// A step's own sub-steps run on its lease.
	_ = os.Unsetenv(variable)
	offline.Leave()
	work := func() error { return objects.Run(ctx, args) }
	if text == "" {
		return work()
	}
	var s step
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return fmt.Errorf("%s: %w", variable, err)
	}
	return s.Budget.Spend(ctx, 1, s.Memory, work)
}
