package hipsplit

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
	"github.com/ggmlpack/ggmlpack/internal/inspect/gpucode"
)

const (
	entryFormat = "1"
	textFile    = "device.hip"
	// codeFile is all that a cache entry holds.
	codeFile = "device.co"
)

// deviceHalf returns the file's code for each target, and compiles what the store lacks.
func (j *job) deviceHalf(ctx context.Context) ([]gpucode.CodeObject, error) {
	var code []gpucode.CodeObject
	for _, target := range j.targets {
		text, err := j.preprocessDevice(ctx, j.clang, target)
		if err != nil {
			return nil, err
		}
		if j.Clang != "" {
			if err := j.checkSameOnWindows(ctx, target); err != nil {
				return nil, err
			}
		}
		data, err := j.codeObject(ctx, text, target)
		if err != nil {
			return nil, err
		}
		code = append(code, gpucode.CodeObject{Target: target, Data: data})
	}
	return code, nil
}

// preprocessDevice returns the portable text of a target's device half.
func (j *job) preprocessDevice(ctx context.Context, clang split.Command, target string) ([]byte, error) {
	step := clang.Plus(j.PortableMacros()...).Plus(targetFlag+target, "--offload-device-only", "-E", j.source)
	text, err := j.Command(ctx, j.Dir, step).Output()
	j.NoteIncludes(text)
	return []byte(j.Portable(string(text))), err
}

// codeObject compiles the text and not the source, so that the key covers all that the step reads.
// The tools' paths name their packages.
func (j *job) codeObject(ctx context.Context, text []byte, target string) ([]byte, error) {
	step := withoutPreprocessing(j.clang).Plus(targetFlag+target, "--offload-device-only", "--no-gpu-bundle-output",
		"-nogpuinc", "-ffile-compilation-dir=.", "-w", "-c", textFile, "-o", codeFile)
	key := cache.Inputs{
		"HIP code object": entryFormat,
		"text":            fsutil.HashBytes(text),
		"command":         j.Portable(strings.Join(step, "\n")),
	}.Key()
	entry, err := j.Stored(ctx, key, func(dir string) error {
		fmt.Fprintf(j.Stderr, "%s: compiling device code for %s\n", j.Name, target)
		if err := os.WriteFile(j.Temp(textFile), text, 0o644); err != nil {
			return err
		}
		if err := j.Run(ctx, j.Scratch, step); err != nil {
			return err
		}
		return fsutil.Copy(filepath.Join(dir, codeFile), j.Temp(codeFile))
	})
	if err != nil {
		return nil, err
	}
	return os.ReadFile(entry.Path(codeFile))
}

// withoutPreprocessing drops the flags whose effect is in the text. They differ between the platforms' trees.
func withoutPreprocessing(clang split.Command) split.Command {
	withValue := []string{"-D", "-U", "-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"}
	var kept split.Command
	for i := 0; i < len(clang); i++ {
		if slices.Contains(withValue, clang[i]) {
			i++
			continue
		}
		kept = append(kept, clang[i])
	}
	return kept.Dropping(withValue...).Dropping("-ffile-prefix-map=", "-Wno-")
}
