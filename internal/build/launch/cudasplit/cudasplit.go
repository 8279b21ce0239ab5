// Package cudasplit takes nvcc's work on a file apart, as package split describes.
//
// The device half is compiled by this machine's own nvcc and gcc. The host half is compiled by nvcc's own steps for
// Linux, and by clang for Windows, where nvcc would need MSVC.
package cudasplit

import (
	"context"
	"errors"
	"fmt"

	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
)

var compiler = split.Compiler{
	Language:   "CUDA",
	Method:     "device code by file and target, 2",
	Headers:    headers,
	SharesWork: isOfFamily,
	Compile:    compile,
}

func init() { compiler.Serve() }

// For returns the launcher for a module whose recipe asks for the split.
func For(tree launch.Tree) launch.Launcher {
	if tree.Module.SplitCUDA == nil {
		return nil
	}
	gcc := tree.Module.Options["CMAKE_CUDA_HOST_COMPILER"]
	return compiler.Launcher(tree, split.Tools{
		MachineCXX: gcc,
		Clang:      tree.Module.SplitCUDA.Clang,
		// This keeps nvcc from needing the machine's own gcc when CMake asks it where the toolkit lies.
		Env: map[string]string{"NVCC_CCBIN": gcc},
	})
}

// job is the work on one CUDA file.
type job struct {
	*split.Job
	// frontEnds holds those that are planned, by their names.
	frontEnds map[string]*frontEnd
}

func compile(ctx context.Context, shared *split.Job, nvcc split.Command) error {
	j := &job{Job: shared, frontEnds: map[string]*frontEnd{}}
	err := j.compile(ctx, nvcc)
	if errors.Is(err, errUnknownSteps) && j.CrossCXX == "" {
		fmt.Fprintf(j.Stderr, "warning: %s: %v; nvcc compiles it whole\n", j.Name, err)
		return j.Run(ctx, "", nvcc)
	}
	return err
}

func (j *job) compile(ctx context.Context, nvcc split.Command) error {
	native, err := j.askNVCC(ctx, nvcc)
	if err != nil {
		return err
	}
	images, err := j.deviceHalf(ctx, native)
	if err != nil {
		return err
	}
	if err := j.writeFatbin(images, native.hostPreprocess.Definition(archList)); err != nil {
		return err
	}
	if j.Clang != "" {
		err = j.hostHalfByClang(ctx, native, images, nvcc.Value("-o"))
	} else {
		err = j.hostHalfByNVCC(ctx, nvcc, native, images)
	}
	if err != nil {
		return err
	}
	return j.WriteDependencies(nvcc.Value("-MF"), nvcc.Value("-o"))
}
