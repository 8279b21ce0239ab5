package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func runInit(t *testing.T, args ...string) testkit.Result {
	var stdout, stderr strings.Builder
	args = append([]string{"init"}, args...)
	status := Run(t.Context(), args, &stdout, &stderr)
	return testkit.Result{Args: args, Stdout: stdout.String(), Stderr: stderr.String(), Status: status}
}

func TestInitWritesWhatLoadReads(t *testing.T) {
	ggmlIn := func(dir, top string) map[string]string {
		files := map[string]string{"CMakeLists.txt": top, dir + "include/ggml.h": "", dir + "src/CMakeLists.txt": ""}
		files[dir+"CMakeLists.txt"] = "project(ggml)\nset(GGML_VERSION_MINOR 30)\n"
		return files
	}
	const project = "project(\"paint.cpp\" C)\nadd_definitions(-DGGML_MAX_NAME=128)\nif(BIG)\nadd_definitions(-DGGML_MAX_SRC=20)\nendif()\n"
	for name, test := range map[string]struct {
		files      map[string]string
		says, want string
	}{
		"no folder":       {nil, "the locked ggml 1.1.1", "ggml 1.1.1 false map[]"},
		"ggml":            {ggmlIn("", ""), "ggml 0.30.0 from", "ggml  true map[]"},
		"project":         {ggmlIn("ggml/", project), "ggml 0.30.0 from", "paint.cpp  true map[GGML_MAX_NAME:128]"},
		"computed name":   {ggmlIn("ggml/", "project(${NAME})"), "ggml 0.30.0 from", "ggml  true map[]"},
		"empty submodule": {map[string]string{"CMakeLists.txt": project, ".gitmodules": ""}, "git submodule update", "ggml 1.1.1 false map[]"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := testkit.Write(t, filepath.Join(t.TempDir(), "my app"), test.files)
			runInit(t, dir).Want(t, 0, test.says)
			c, err := config.Load(filepath.Join(dir, config.FileName))
			if err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprintf("%s %s %t %v", c.Name, c.GGML, c.Source == dir, c.Defines); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestInitNeverOverwrites(t *testing.T) {
	t.Chdir(t.TempDir())
	runInit(t, "--json").Want(t, 0, `"path": "ggmlpack.yaml"`)
	for _, name := range []string{"ggmlpack.yaml", "ggmlpack.yml"} {
		dir := testkit.Write(t, t.TempDir(), map[string]string{name: "mine"})
		runInit(t, dir).Want(t, 2, name+" already exists")
		entries, _ := os.ReadDir(dir)
		if data, _ := os.ReadFile(filepath.Join(dir, name)); string(data) != "mine" || len(entries) != 1 {
			t.Errorf("%s holds %q among %d files", name, data, len(entries))
		}
	}
}

func TestInitTurnsTheChooserOnWhereItCanBeBuilt(t *testing.T) {
	old := map[string]string{
		"CMakeLists.txt":     "project(ggml)\nset(GGML_VERSION_MINOR 9)\n",
		"include/ggml.h":     "",
		"src/CMakeLists.txt": "",
	}
	for dir, want := range map[string]bool{
		t.TempDir():                        true,
		testkit.Write(t, t.TempDir(), old): false,
		testkit.Write(t, testkit.Write(t, t.TempDir(), old), map[string]string{"src/ggml-backend-reg.cpp": ""}): true,
	} {
		runInit(t, dir).Want(t, 0)
		if cfg, err := config.Load(filepath.Join(dir, config.FileName)); err != nil || cfg.Chooser != want {
			t.Errorf("%+v, %v; want the chooser: %v", cfg, err, want)
		}
	}
}

func TestInitWritesCuBLASOnDemandForLlamaAlone(t *testing.T) {
	for project, want := range map[string]string{"llama": "on-demand", "whisper": ""} {
		dir := testkit.Write(t, t.TempDir(), map[string]string{
			"CMakeLists.txt":            "add_subdirectory(ggml)\nadd_library(" + project + " a.cpp)\n",
			"include/" + project + ".h": "",
			"ggml/CMakeLists.txt":       "project(ggml)\nset(GGML_VERSION_MINOR 9)\n",
			"ggml/include/ggml.h":       "",
			"ggml/src/CMakeLists.txt":   "",
		})
		runInit(t, dir).Want(t, 0)
		if cfg, err := config.Load(filepath.Join(dir, config.FileName)); err != nil || cfg.CuBLAS != want {
			t.Errorf("%s: %+v, %v; want cublas %q", project, cfg, err, want)
		}
	}
}
