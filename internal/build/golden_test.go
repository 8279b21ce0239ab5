//go:build linux && amd64

package build

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

var update = flag.Bool("update", false, "record the keys and commands in testdata/golden again")

var goldenBuilds = []struct {
	name, configuration, selectors, launcher string
	inProject                                bool
}{
	{
		name:          "cross",
		configuration: "chooser: false\ndefines: {GGML_MAX_NAME: 128, GREETING: '\"a#b\"'}\n",
		selectors: "linux-x64/cpu/x64 linux-x64/cpu/cascadelake linux-x64/vulkan/x64 win-x64/vulkan/x64 " +
			"win-x64/opencl/x64 linux-arm64/blas/armv8.0_1 linux-musl-x64/cpu/x64",
	},
	{
		name:          "cuda",
		configuration: "chooser: false\ngpu-targets: {cuda12: '75', cuda13: ['86', '90']}\n",
		selectors:     "linux-x64/cuda12/x64 linux-x64/cuda13/x64 win-x64/cuda13/x64",
		launcher:      "distcc",
	},
	{
		name: "project",
		configuration: "chooser: false\nsymbols: lines\n" +
			"project: {libraries: paint, programs: paint-cli, openssl: true, cmake: {PAINT_COLOUR: blue}}\n",
		selectors: "linux-x64/rpc/x64 win-x64/cpu/x64",
		inProject: true,
	},
	{name: "chooser", configuration: "chooser: true\n", selectors: "linux-x64/cpu/x64 win-x64/cpu/x64"},
	{
		name:          "linked",
		configuration: "chooser: false\nlinked: true\n",
		selectors:     "linux-x64/vulkan/x64 win-x64/cpu/x64",
	},
	{name: "private", configuration: "chooser: false\nlibrary-prefix: acme\n", selectors: "linux-x64/rpc/x64"},
}

// A new key makes every user compile that part again, and empties their shared caches. So none may change by accident.
// The tools are those of the lock, which a plan only names.
func TestKeysAndCommandsAreAsRecorded(t *testing.T) {
	for _, c := range goldenBuilds {
		t.Run(c.name, func(t *testing.T) {
			h := describeHost(t, matrix.LinuxX64, "haswell")
			for _, program := range []string{"micromamba", "pip3", "distcc"} {
				h.script("bin/"+program, "exit 1")
			}
			t.Setenv("GGMLPACK_CACHE", filepath.Join(h.dir, "cache"))
			writeGoldenSource(t, filepath.Join(h.dir, "source"), c.inProject)
			testkit.Write(t, h.dir, map[string]string{"ggmlpack.yaml": "source: source\n" + c.configuration})
			cfg, err := config.Load(filepath.Join(h.dir, "ggmlpack.yaml"))
			if err != nil {
				t.Fatal(err)
			}
			h.config = *cfg
			request := Request{Selectors: []string{c.selectors}, DryRun: true, Jobs: 4, Launcher: c.launcher}
			compareWithGolden(t, filepath.Join("testdata", "golden", c.name+".txt"), h.keysAndCommands(request))
		})
	}
}

// writeGoldenSource writes the tiny ggml with more backends, which are only planned.
func writeGoldenSource(t *testing.T, dir string, inProject bool) {
	t.Helper()
	if inProject {
		if err := os.CopyFS(dir, os.DirFS("testdata/project")); err != nil {
			t.Fatal(err)
		}
		dir = filepath.Join(dir, "ggml")
	}
	if err := os.CopyFS(dir, os.DirFS("testdata/tiny")); err != nil {
		t.Fatal(err)
	}
	declared, err := os.ReadFile(filepath.Join(dir, "src", "CMakeLists.txt"))
	if err != nil {
		t.Fatal(err)
	}
	declared = append(declared, "ggml_add_cpu_backend_variant(armv8.0_1)\noption(GGML_OPENMP \"\" ON)\n"...)
	files := map[string]string{}
	for _, name := range []string{"Vulkan", "OpenCL", "CUDA"} {
		declared = fmt.Appendf(declared, "option(GGML_%s \"\" OFF)\nggml_add_backend(%s)\n", strings.ToUpper(name), name)
		files["src/ggml-"+strings.ToLower(name)+"/CMakeLists.txt"] = "# " + name + "\n"
	}
	files["src/CMakeLists.txt"] = string(declared)
	testkit.Write(t, dir, files)
}

var (
	// The chooser's layer is our own source, which changes freely.
	layerText = regexp.MustCompile(`(?s)file\(WRITE "[^"]*/chooser/new".*?PROPERTY SOURCES \$\{layer\}\)`)
	// This file is named after its content, which holds the cache's path.
	settingsFile = regexp.MustCompile(`[0-9a-f]{8}\.json`)
)

func (h *describedHost) keysAndCommands(request Request) string {
	h.Helper()
	var text strings.Builder
	planned, err := h.builder(nil).plan(h.Context(), request.Selectors)
	if err != nil {
		h.Fatal(err)
	}
	for _, part := range partsOf(newTasks(planned.Jobs)) {
		part.inputs["hook"] = layerText.ReplaceAllString(part.inputs["hook"], "LAYER")
		fmt.Fprintln(&text, part.key(), part.id())
	}
	result, err := h.builder(nil).Run(h.Context(), request)
	if err != nil {
		h.Fatal(err)
	}
	if err := result.Err(); err != nil {
		h.Fatal(err)
	}
	commands := strings.Join(result.Commands, "\n")
	commands = layerText.ReplaceAllString(commands, "LAYER")
	commands = settingsFile.ReplaceAllString(commands, "SETTINGS.json")
	// One word on a line keeps a difference short.
	commands = strings.NewReplacer(h.dir, "", " -D", "\n  -D", " '-D", "\n  '-D").Replace(commands)
	return text.String() + "\n" + commands + "\n"
}

func compareWithGolden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		testkit.Write(t, ".", map[string]string{path: got})
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	gotLines := strings.Split(got+"(the end)", "\n")
	wantLines := strings.Split(string(want)+"(the end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s:%d differs; if that is meant, run this test with -update and read the diff\n got %s\nwant %s",
				path, i+1, gotLines[i], wantLines[i])
		}
	}
}
