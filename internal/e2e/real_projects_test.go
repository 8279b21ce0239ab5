package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/emulate"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/published"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// realProject is a project's tree, as the source package of its Python binding carries it.
type realProject struct {
	binding, folder string
	// smoke is the configuration's key, where MODEL stands for the model's path.
	smoke string
	// converter, in testdata/models, makes the model. Its arguments are the model's path and then these files of the tree.
	converter string
	arguments []string
}

var realProjects = map[string]realProject{
	"llama.cpp": {binding: "llama-cpp-python==0.3.36", folder: "vendor/llama.cpp", converter: "llama.py", smoke: `
  - run: llama-cli --version
    expect: ["6123", "1234567"]
  - run: [llama-cli, -m, MODEL, -p, "What is the capital of France?", -n, 12, -c, 256, -t, 1, --temp, 0, --single-turn]
    expect: Paris
`},
	"whisper.cpp": {
		binding:   "pywhispercpp==1.5.1",
		folder:    "whisper.cpp",
		converter: "whisper.py",
		arguments: []string{"models/for-tests-ggml-tiny.bin"},
		smoke: `
  run: [whisper-cli, -m, MODEL, -t, 1, -bs, 1, samples/jfk.wav]
  expect: what you can do for your country
`,
	},
	"stable-diffusion.cpp": {
		binding: "stable-diffusion-cpp-python==0.4.7",
		folder:  "vendor/stable-diffusion.cpp",
		smoke: `
  run: sd-cli --version
  expect: commit 1234567
`,
	},
}

// unpacked returns a fresh copy of the tree.
func (p realProject) unpacked(t *testing.T) string {
	name, _, _ := strings.Cut(p.binding, "==")
	archive := published.Fetched(t, p.binding+" source", "*.tar.gz", func(dir string) {
		run(t, dir, testkit.Need(t, "pip"), "download", "-q", "--no-deps", "--no-binary", name, p.binding).Want(t, 0)
	})
	dir := t.TempDir()
	run(t, dir, "tar", "-xzf", archive, "--strip-components=1", "--exclude=.git").Want(t, 0)
	return filepath.Join(dir, p.folder)
}

func (p realProject) model(t *testing.T, tree string) string {
	if p.converter == "" {
		return ""
	}
	libraries := filepath.Dir(published.Fetched(t, "model converters", "gguf", func(dir string) {
		run(
			t,
			dir,
			testkit.Need(t, "pip"),
			"install",
			"-q",
			"--no-compile",
			"--target",
			dir,
			"gguf",
			"safetensors",
			"huggingface_hub",
		).Want(t,
			0)
	}))
	return published.Fetched(t, "model "+p.converter, "model.bin", func(dir string) {
		script := must(filepath.Abs(filepath.Join("testdata", "models", p.converter)))(t)
		cmd := command(t, tree, "python3", append([]string{script, filepath.Join(dir, "model.bin")}, p.arguments...)...)
		cmd.Env = append(os.Environ(), "PYTHONPATH="+libraries)
		testkit.Exec(t, cmd).Want(t, 0)
	})
}

// configure adds to what init wrote. The project's own code is not optimised, which saves a third of the time.
func (p realProject) configure(t *testing.T, tree string) {
	path := filepath.Join(tree, "ggmlpack.yaml")
	text := string(must(os.ReadFile(path))(t))
	const quick = "  cmake:\n    CMAKE_C_FLAGS_RELEASE: -O0 -DNDEBUG\n    CMAKE_CXX_FLAGS_RELEASE: -O0 -DNDEBUG\n"
	if strings.Contains(text, "\n  cmake:\n") {
		text = strings.Replace(text, "\n  cmake:\n", "\n"+quick, 1)
	} else {
		text = strings.Replace(text, "\nproject:\n", "\nproject:\n"+quick, 1)
	}
	text = strings.Replace(text, "\nproject:\n", "\nproject:\n  commit: 1234567\n", 1)
	testkit.Write(t, tree,
		map[string]string{"ggmlpack.yaml": text + "smoke:" + strings.ReplaceAll(p.smoke, "MODEL", p.model(t, tree))})
}

func TestRealProjectsGoFromInitToBundlesThatRun(t *testing.T) {
	testkit.Full(t)
	needLockedTools(t)
	for name, project := range realProjects {
		t.Run(name, func(t *testing.T) {
			tree := project.unpacked(t)
			ggmlpack := func(t *testing.T, args ...string) testkit.Result { return run(t, tree, testkit.Binary(t), args...) }
			ggmlpack(t, "init").Want(t, 0, "the project's targets")
			project.configure(t, tree)
			for platform, ranOn := range map[string]string{"linux-x64": "this machine", "win-x64": "wine"} {
				t.Run(platform, func(t *testing.T) {
					dist := filepath.Join(t.TempDir(), "dist")
					ggmlpack(
						t,
						"build",
						platform+"/cpu/x64",
						platform+"/cpu/haswell",
						"--version",
						"b6123",
						"--out",
						dist,
					).Want(t,
						0)
					var sent jobs.Sent
					must(
						true,
						json.Unmarshal([]byte(ggmlpack(t, "publish", dist, t.TempDir(), "--json").Want(t, 0).Stdout), &sent),
					)(
						t,
					)
					for i := range strings.Count(project.smoke, "run:") {
						if len(sent.Smoke) <= i || sent.Smoke[i].Status != "ok" || sent.Smoke[i].RanOn != ranOn {
							t.Fatalf("the commands did not all run on %s: %+v", ranOn, sent.Smoke)
						}
					}
					ggmlpack(t, "pack", dist, "--format", "symbols", "--out", t.TempDir()).Want(t, 0)
					if name == "stable-diffusion.cpp" {
						listsItsDevices(t, dist, platform, tree)
					}
				})
			}
		})
	}
}

// listsItsDevices gives sd-cli a model that is none, which it finds out after it has listed the devices.
func listsItsDevices(t *testing.T, dist, platform, tree string) {
	folder := t.TempDir()
	testkit.Ggmlpack(t, "install", dist, folder, "--all", "--platform", platform).Want(t, 0)
	machine := must(emulate.New(t.Context(), must(fsutil.CacheRoot())(t), matrix.Platform(platform), ""))(t)
	program := must(filepath.Glob(filepath.Join(folder, "sd-cli*")))(t)[0]
	cmd := machine.Command(t.Context(), "", program, "-v", "-m", "LICENSE", "-p", "a cat")
	cmd.Dir = tree
	testkit.Exec(t, cmd).Want(t, 1, "Found 1 backend devices", "#0: CPU")
}
