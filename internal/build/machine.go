package build

import (
	"context"

	"github.com/ggmlpack/ggmlpack/matrix"
)

// machine is what the builder needs to know of the computer it runs on.
type machine struct {
	platform matrix.Platform
	runs     func(matrix.Level) bool
	// gpus maps each backend that has a GPU here to those GPUs' targets.
	gpus func(context.Context) map[matrix.Backend][]string
}

func thisMachine() machine {
	return machine{
		platform: matrix.LinuxX64,
		runs:     func(l matrix.Level) bool { return l.Name == "haswell" },
		gpus:     func(context.Context) map[matrix.Backend][]string { return nil },
	}
}
