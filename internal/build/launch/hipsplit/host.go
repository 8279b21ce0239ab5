package hipsplit

import (
	"context"
	"embed"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/objects"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
	"github.com/ggmlpack/ggmlpack/internal/inspect/gpucode"
)

// headers adapt ROCm's headers to MinGW.
//
//go:embed include
var headers embed.FS

const hostDepfile = "host.d"

// hostHalf returns the command that compiles the host half around the joined device code. It names no output.
func (j *job) hostHalf(clang split.Command) split.Command {
	for _, target := range j.targets {
		clang = clang.Plus(targetFlag + target)
	}
	return clang.Plus(j.PortableMacros()...).Plus("--offload-host-only", "-MD", "-MF", j.Temp(hostDepfile), "-MT", "host",
		"-Xclang", "-fcuda-include-gpubinary", "-Xclang", j.Temp(bundleFile), j.source)
}

// noteHostIncludes adds what only the host half includes, which shows in no device text.
func (j *job) noteHostIncludes() error {
	rule, err := os.ReadFile(j.Temp(hostDepfile))
	for _, file := range objects.Prerequisites(string(rule)) {
		j.NoteFile(file)
	}
	return err
}

// forWindows returns clang's command with MinGW in place of Linux.
func (j *job) forWindows(ctx context.Context) (split.Command, error) {
	if j.windows != nil {
		return j.windows, nil
	}
	flags, err := j.WindowsFlags(ctx)
	if err != nil {
		return nil, err
	}
	j.windows = j.clang.Dropping("--target=", "--sysroot=", "--gcc-toolchain=", "-fPIC").Plus(flags...).
		Plus("-w", "-include", filepath.Join(j.OwnHeaders(), "mingw.h"))
	return j.windows, nil
}

// hostHalfForWindows has the host half register each kernel under its name for Linux.
func (j *job) hostHalfForWindows(ctx context.Context, objects []gpucode.CodeObject, output string) error {
	var code []split.Code
	for _, object := range objects {
		symbols, err := symbolsOf(object.Data)
		if err != nil {
			return err
		}
		code = append(code, split.Code{Target: object.Target, Symbols: symbols})
	}
	clang, err := j.forWindows(ctx)
	if err != nil {
		return err
	}
	// Only for its old way to launch does clang spell out each parameter's offset and size.
	clang = clang.Plus("-fno-hip-new-launch-api", "-include", filepath.Join(j.OwnHeaders(), "launch.h"))
	return j.CompileForWindows(ctx, j.hostHalf(clang), code, output)
}
