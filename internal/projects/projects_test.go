package projects

import (
	"fmt"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func tree(t *testing.T, files map[string]string) *source.Tree {
	t.Helper()
	files["ggml/CMakeLists.txt"] = "add_library(ggml a.c)"
	files["ggml/include/ggml.h"] = ""
	files["ggml/src/CMakeLists.txt"] = ""
	tree, err := source.Inspect(t.Context(), testkit.Write(t, t.TempDir(), files))
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestAKnownProjectGetsTheTargetsThatItsVersionHas(t *testing.T) {
	old := tree(t, map[string]string{
		"CMakeLists.txt":       "add_subdirectory(ggml)\nadd_library(llama a.cpp)\nadd_subdirectory(tools)\nadd_subdirectory(tests)",
		"tools/CMakeLists.txt": "set(TARGET llama-cli)\nadd_executable(${TARGET} a.cpp)\nadd_executable(llama-bench a.cpp)",
		"tests/CMakeLists.txt": "add_executable(test-all a.cpp)",
		"include/llama.h":      "",
	})
	preset, err := For(old)
	if got, want := fmt.Sprint(
		preset.Libraries,
		preset.Programs,
		preset.Others,
		preset.Headers,
		err,
	), "[llama] [llama-cli] [llama-bench] [include/*.h] <nil>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if libraries, all := Cost(old, false), Cost(old, true); libraries < 5*time.Minute || all <= libraries {
		t.Errorf("the libraries cost %s, and %s with the programs", libraries, all)
	}
}

func TestAnUnknownProjectCostsWhatItsFilesDo(t *testing.T) {
	files := map[string]string{"CMakeLists.txt": "project(paint)"}
	small := Cost(tree(t, files), true)
	for i := range 60 {
		files[fmt.Sprintf("src/%d.cpp", i)] = ""
		files[fmt.Sprintf("tests/%d.cpp", i)] = ""
	}
	if added := Cost(tree(t, files), true) - small; added != 5*time.Minute {
		t.Errorf("sixty files and their tests add %s", added)
	}
}
