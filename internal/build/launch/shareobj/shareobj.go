// Package shareobj is a compiler launcher that compiles a file once for all the x86 levels that would get the same
// code.
//
// Half of ggml's levels differ only in extensions that a few kernels use. A file is compiled without each such
// extension that leaves its own preprocessed text unchanged. So a level never gains an instruction and never loses
// a hand-written kernel, and the choice depends on the file and the level alone. Extensions that the compiler
// vectorises ordinary loops with, such as AVX2 and AVX-512F, are never dropped.
package shareobj

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/proof"
)

// Method names the way that flags are chosen. It is an input of each level that has an extension to drop.
const Method = "drop unused extensions and their definitions, tune AMX"

const marker = "--ggmlpack-share-objects"

// optional are the extensions that may be dropped: the compiler's flags for each, and ggml's definitions.
var optional = [][]string{
	{"-mamx-tile", "-mamx-int8", "-mamx-bf16", "-DGGML_AMX_TILE", "-DGGML_AMX_INT8", "-DGGML_AMX_BF16"},
	{"-mavx512bf16", "-DGGML_AVX512_BF16"},
	{"-mavx512vbmi", "-DGGML_AVX512_VBMI"},
	{"-mavx512vnni", "-DGGML_AVX512_VNNI"},
	{"-mavxvnni", "-DGGML_AVX_VNNI"},
}

// Affects reports whether a level with these features may be compiled with other flags than ggml's own.
func Affects(features []string) bool {
	return slices.ContainsFunc(
		features,
		func(feature string) bool { return slices.Contains(slices.Concat(optional...), "-m"+feature) },
	)
}

// Launcher returns the words to put before a compile command. self is any program that links this package.
// objects is the folder that keeps them, and next, if not empty, is the launcher that real compiles go through.
func Launcher(self, objects, next string) []string {
	return []string{self, marker, methodFolder(objects), "next=" + next}
}

// methodFolder puts the method into the command, so that Ninja compiles again when it changes.
func methodFolder(objects string) string {
	return filepath.Join(objects, fsutil.HashBytes([]byte(Method))[:8])
}

func init() {
	launch.Serve(marker, 3, func(ctx context.Context, args []string) error {
		return compile(ctx, args[0], strings.TrimPrefix(args[1], "next="), args[2:])
	})
}

func compile(ctx context.Context, objects, next string, args []string) error {
	c, understood := parse(args)
	// Below AVX2 no two levels have the same flags.
	if !understood || !slices.Contains(args, "-mavx2") {
		return run(ctx, next, args)
	}
	flags, text, err := c.reduce(ctx, textsIn(objects))
	if err != nil {
		return run(ctx, next, args)
	}
	if slices.Contains(flags, "-mamx-int8") {
		// Under generic tuning, q4_K batches are a tenth slower. A user's own -mtune comes later, and wins.
		flags = slices.Insert(
			flags,
			slices.IndexFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "-") }),
			"-mtune=sapphirerapids",
		)
	}
	// The preprocessed text already holds the effect of every definition, among them the level's name.
	codeFlags := slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return strings.HasPrefix(flag, "-D") })
	key := slices.Concat(codeFlags, []string{text.whole, namedOutside(objects, flags)})
	if slices.ContainsFunc(flags, writesLines) {
		key = append(key, text.placed)
	}
	shared := filepath.Join(objects, hashWords(key))
	unlock, err := fsutil.Lock(ctx, shared+".lock", nil)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(shared); err == nil {
		return fsutil.Copy(c.object, shared)
	}
	reduced := command(ctx, next, append(flags, "-c", "-o", c.object))
	if reduced.Run() != nil {
		// A file may use an extension without asking for it. If the fault is another, this reports it.
		return run(ctx, next, args)
	}
	return fsutil.Copy(shared, c.object)
}

// namedOutside stands for what flags take from files, such as a response file or a profile.
func namedOutside(objects string, flags []string) string {
	dir, _ := os.Getwd()
	// The folder is CACHE/work/TREE/objects/METHOD.
	return proof.NamedOutside(proof.Places{Cache: filepath.Join(objects, "../../../.."), Build: dir}, flags)
}

func writesLines(flag string) bool { return strings.HasPrefix(flag, "-g") && flag != "-g0" }

func command(ctx context.Context, launcher string, args []string) *exec.Cmd {
	if launcher != "" {
		return exec.CommandContext(ctx, launcher, args...)
	}
	return exec.CommandContext(ctx, args[0], args[1:]...)
}

func run(ctx context.Context, launcher string, args []string) error {
	cmd := command(ctx, launcher, args)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
