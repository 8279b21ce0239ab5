// Package hipsplit takes clang's work on a HIP file apart, as package split describes.
//
// For Linux the object is the one that clang would make of the whole file. For Windows the same clang compiles the
// host half against MinGW's libraries.
package hipsplit

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
	"github.com/ggmlpack/ggmlpack/internal/inspect/gpucode"
)

var compiler = split.Compiler{
	Language: "HIP",
	Method:   "device code by file and target, 1",
	Headers:  headers,
	Compile:  compile,
}

func init() { compiler.Serve() }

// For returns the launcher for a module whose recipe asks for the split.
func For(tree launch.Tree) launch.Launcher {
	if tree.Module.SplitHIP == nil {
		return nil
	}
	tools := split.Tools{MachineCXX: tree.Module.SplitHIP.MachineCXX}
	if tree.Platform.OS() == "windows" {
		tools.Clang = tree.Module.Options["CMAKE_HIP_COMPILER"]
	}
	return compiler.Launcher(tree, tools)
}

// job is the work on one HIP file.
type job struct {
	*split.Job
	// clang is the command for Linux, without its source, its outputs and its targets.
	clang split.Command
	// windows is the same for that platform, once it is needed.
	windows split.Command
	source  string
	targets []string
}

const (
	targetFlag = "--offload-arch="
	bundleFile = "all.hipfb"
)

var errCannotSplit = errors.New("clang's flags -fgpu-rdc, --offload-compress and --save-temps cannot be used with " +
	"the locked tools, which compile one GPU target at a time; drop them, or use the machine's own ROCm")

func compile(ctx context.Context, shared *split.Job, clang split.Command) error {
	if len(clang.Dropping("-fgpu-rdc", "--offload-compress", "--save-temps", "-save-temps")) < len(clang) {
		return errCannotSplit
	}
	j := newJob(shared, clang)
	code, err := j.deviceHalf(ctx)
	if err != nil {
		return err
	}
	if err := os.WriteFile(j.Temp(bundleFile), gpucode.JoinCodeObjects(code), 0o644); err != nil {
		return err
	}
	if j.Clang != "" {
		err = j.hostHalfForWindows(ctx, code, clang.Value("-o"))
	} else {
		err = j.Run(ctx, j.Dir, j.hostHalf(j.clang).Plus("-c", "-o", clang.Value("-o")))
	}
	if err != nil {
		return err
	}
	if err := j.noteHostIncludes(); err != nil {
		return err
	}
	return j.WriteDependencies(clang.Value("-MF"), clang.Value("-o"))
}

func newJob(shared *split.Job, clang split.Command) *job {
	j := &job{Job: shared, source: clang.Value("-c")}
	for _, word := range clang {
		if list, ok := strings.CutPrefix(word, targetFlag); ok {
			j.targets = append(j.targets, strings.Split(list, ",")...)
		}
	}
	// This is the order of clang's own bundle.
	slices.Sort(j.targets)
	j.targets = slices.Compact(j.targets)
	// The halves pair their static variables by this ID. clang would derive it from the absolute path and the flags.
	id := "-cuid=" + fsutil.HashBytes([]byte(j.Name))[:16]
	j.clang = clang.Without("-c", "-o", "-MT", "-MF").Dropping("-MD", targetFlag).Plus(id)
	return j
}
