package hipsplit

import (
	"bytes"
	"context"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/split/devicetext"
)

// checkSameOnWindows fails if a compiler for Windows would see other device code than the one for Linux does.
func (j *job) checkSameOnWindows(ctx context.Context, target string) error {
	forWindows, err := j.forWindows(ctx)
	if err != nil {
		return err
	}
	here, err := j.markedText(ctx, j.clang, target)
	if err != nil {
		return err
	}
	there, err := j.markedText(ctx, forWindows, target)
	if err != nil {
		return err
	}
	return devicetext.Compare(here, there, split.Toolchains, true)
}

// markedText returns a device half in which it shows what the system's macros expand to, as that may differ.
// Only gcc marks this. So clang decides the conditions, and gcc expands the macros.
func (j *job) markedText(ctx context.Context, clang split.Command, target string) ([]byte, error) {
	unexpanded, err := j.preprocessDevice(ctx, clang.Plus("-fdirectives-only"), target)
	if err != nil {
		return nil, err
	}
	gcc := split.Command{j.CrossCXX, "-E", "-x", "c++", "-w", "-fpreprocessed", "-fdirectives-only", "-"}
	cmd := j.Command(ctx, j.Dir, gcc)
	cmd.Stdin = bytes.NewReader(unexpanded)
	return cmd.Output()
}
