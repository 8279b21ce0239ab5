//go:build linux

package objects

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/locked"
)

// Like ggml's generator, this one lists only some of what it read.
const generator = `#!/bin/sh
cat "$4" "$(dirname "$4")"/deep.glsl >"$6"
echo "$6: $4" >"$6.d"
`

func TestAShaderIsReusedUntilAnythingThatItIncludesChanges(t *testing.T) {
	cache := t.TempDir()
	ccache := locked.Set(t, "ccache").Program("ccache")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, day := range []struct {
		name, deep, other, generator string
		ran                          bool
	}{
		{"first", "1", "1", generator, true},
		{"another shader's header", "1", "2", generator, false},
		{"its own header", "2", "2", generator, true},
		{"the generator", "2", "2", generator + "#\n", true},
	} {
		tree := testkit.Write(t, filepath.Join(cache, "work", day.name), map[string]string{
			"source/add.comp": "#if FAST\n#include \"types.glsl\"\n#endif\n", "source/types.glsl": `#include "deep.glsl"`,
			"source/deep.glsl": day.deep, "source/other.glsl": day.other, "build/generate": day.generator,
		})
		t.Chdir(filepath.Join(tree, "build"))
		variable, err := Settings{Ccache: ccache, Self: self, Cache: cache, Tree: tree, Source: tree + "/source"}.Prepare()
		if err != nil || os.Chmod("generate", 0o755) != nil {
			t.Fatal("cannot set up:", err)
		}
		t.Setenv(settingsVariable, strings.TrimPrefix(variable, settingsVariable+"="))
		err = Run(
			t.Context(),
			[]string{
				tree + "/build/generate",
				"--glslc",
				"glslc",
				"--source",
				tree + "/source/add.comp",
				"--target-cpp",
				tree + "/build/add.cpp",
			},
		)
		made, _ := os.ReadFile("add.cpp")
		listed, _ := os.ReadFile("add.cpp.d")
		if compiled, _ := Journal(
			tree,
		); err != nil || (len(compiled) == 1) != day.ran || !strings.HasSuffix(string(made), day.deep) ||
			!strings.Contains(string(listed), "deep.glsl") {
			t.Errorf("after a change of %s: compiled %q, made %q, listed %q, error %v", day.name, compiled, made, listed, err)
		}
	}
}
