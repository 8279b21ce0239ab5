package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/published"
)

// pythonTool returns the path of one of the real clients and servers that judge wheels.
func pythonTool(t *testing.T, name string) string {
	return filepath.Join(filepath.Dir(published.Fetched(t, "python packaging tools", "pyvenv.cfg", func(dir string) {
		run(t, dir, "python3", "-m", "venv", dir).Want(t, 0)
		run(
			t,
			dir,
			filepath.Join(dir, "bin", "pip"),
			"install",
			"-q",
			"pypiserver",
			"twine",
			"auditwheel",
			"uv",
			"mypy",
		).Want(t,
			0)
	})), "bin", name)
}

// pypiserver starts the real one on loopback, and returns its address and the folder that it serves.
func pypiserver(t *testing.T) (address, dir string) {
	dir = t.TempDir()
	return "http://" + testkit.Daemon(t, func(port string) *exec.Cmd {
		return command(t, dir, pythonTool(t, "pypi-server"), "run", "-i", "127.0.0.1", "-p", port, "-a", ".",
			"-P", ".", "--disable-fallback", dir)
	}) + "/", dir
}

const generateText = `
import sys
from llama_cpp import Llama
llm = Llama(sys.argv[1], n_ctx=128, n_threads=1, n_threads_batch=1, verbose=False)
print(llm("The capital of France is", max_tokens=4, temperature=0)["choices"][0]["text"])
`

func TestLlamaCppPythonGeneratesTextFromOurWheels(t *testing.T) {
	testkit.Full(t)
	needLockedTools(t)
	project := realProjects["llama.cpp"]
	dist := filepath.Join(t.TempDir(), "dist")
	tree := project.unpacked(t)
	run(t, tree, testkit.Binary(t), "init").Want(t, 0)
	project.configure(t, tree)
	run(
		t,
		tree,
		testkit.Binary(t),
		"build",
		"linux-x64/cpu/x64",
		"linux-x64/cpu/haswell",
		"linux-x64/rpc",
		"--version",
		"b6123",
		"--out",
		dist,
	).Want(t,
		0)
	tryWheels(t, dist, project.model(t, tree))
}

func tryWheels(t *testing.T, dist, model string) {
	index, served := pypiserver(t)
	testkit.Ggmlpack(t, "publish", dist, "pypi+"+index, "--prefix", "llama.cpp").Want(t, 0, "written")
	if again := testkit.Ggmlpack(
		t,
		"publish",
		dist,
		"pypi+"+index,
		"--prefix",
		"llama.cpp",
	).Want(
		t,
		0,
		"present",
	); strings.Contains(
		again.Stdout,
		"written",
	) {
		t.Errorf("a second run sent more:\n%s", again.Stdout)
	}
	run(
		t,
		served,
		pythonTool(t, "twine"),
		append([]string{"check", "--strict"}, must(filepath.Glob(filepath.Join(served, "*.whl")))(t)...)...).Want(t,
		0)
	main := must(filepath.Glob(filepath.Join(served, "llama_cpp-*manylinux*.whl")))(t)[0]
	testkit.Ggmlpack(t, "audit", main).Want(t, 0)
	_, tag, _ := strings.Cut(strings.TrimSuffix(main, ".whl"), "-none-")
	run(t, served, pythonTool(t, "auditwheel"), "show", main).Want(t, 0, `"`+tag+`"`)

	binding := filepath.Dir(published.Fetched(t, "llama-cpp-python without libraries", "llama_cpp", func(dir string) {
		run(
			t,
			dir,
			"pip",
			"install",
			"-q",
			"--target",
			dir,
			realProjects["llama.cpp"].binding,
			"--no-binary=llama-cpp-python",
			"--config-settings=wheel.cmake=false",
		).Want(t,
			0)
	}))
	for name, install := range map[string][]string{
		"pip": {"pip", "--isolated", "--python", "bin/python", "install", "--no-cache-dir"},
		"uv":  {pythonTool(t, "uv"), "pip", "install", "--python", "bin/python", "--no-config", "--cache-dir", t.TempDir(), "--link-mode", "symlink"},
	} {
		t.Run(name, func(t *testing.T) {
			venv := t.TempDir()
			python := filepath.Join(venv, "bin", "python")
			run(t, venv, "python3", "-m", "venv", "--without-pip", venv).Want(t, 0)
			cmd := command(t, venv, install[0], append(install[1:], "--index-url", index+"simple/", "llama.cpp[rpc]")...)
			// No other index may be asked for these names.
			cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "PIP_CONFIG_FILE=" + os.DevNull}
			testkit.Exec(t, cmd).Want(t, 0, "llama-cpp-rpc")
			folder := strings.TrimSpace(run(t, venv, python, "-m", "llama_cpp_libs").Want(t, 0).Stdout)
			run(t, venv, pythonTool(t, "mypy"), "--strict", filepath.Dir(folder)).Want(t, 0)
			run(
				t,
				venv,
				"env",
				"GGMLPACK_BACKEND=rpc",
				python,
				"-m",
				"llama_cpp_libs",
				"--plan",
			).Want(t, 0,
				filepath.Join(folder, "libggml-rpc.so"))
			run(
				t,
				venv,
				"env",
				"LLAMA_CPP_LIB_PATH="+folder,
				"PYTHONPATH="+binding,
				python,
				"-c",
				generateText,
				model,
			).Want(t, 0,
				"Paris")
		})
	}
}
