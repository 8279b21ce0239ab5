//go:build linux && amd64

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// onlyOnPath leaves the command a PATH with just these programs, and an empty cache.
func onlyOnPath(t *testing.T, programs ...string) {
	t.Helper()
	testkit.Binary(t)
	bin := t.TempDir()
	for _, program := range programs {
		if err := os.Symlink(program, filepath.Join(bin, filepath.Base(program))); err != nil {
			t.Fatal(err)
		}
	}
	for name, value := range map[string]string{"PATH": bin, "MAMBA_EXE": "", "CONDA_EXE": "", "CC": "", "CXX": "", fsutil.CacheVariable: t.TempDir()} {
		t.Setenv(name, value)
	}
}

func TestOneMessageNamesEveryMissingTool(t *testing.T) {
	onlyOnPath(t, testkit.Need(t, "apt-get"))
	testkit.Ggmlpack(
		t,
		"doctor",
		"host/cpu",
	).Want(t, 1, "pixi, uv and Python with pip", "apt-get install python3-pip", "cc was not found",
		"cmake was not found", "ninja was not found", "apt-get install g++ cmake ninja-build")
}

func TestTheLockedToolsInstallWithNoCondaClient(t *testing.T) {
	testkit.Full(t)
	prefix := filepath.Join(t.TempDir(), "tools")
	run(
		t,
		".",
		testkit.Need(t, "micromamba"),
		"create",
		"--yes",
		"--quiet",
		"--prefix",
		prefix,
		"--channel",
		"conda-forge",
		"pixi",
		"uv",
	).Want(t,
		0)
	python := strings.TrimSpace(
		run(t, ".", testkit.Need(t, "python3"), "-c", "import sys; print(sys.executable)").Want(t, 0).Stdout,
	)
	tiny := filepath.Join(testkit.Root(), "internal", "build", "testdata", "tiny")
	for name, programs := range map[string][]string{"pip": {python}, "uv": {filepath.Join(prefix, "bin", "uv"), python}, "pixi": {filepath.Join(prefix, "bin", "pixi"), "/bin/bash", "/usr/bin/env"}} {
		t.Run(name, func(t *testing.T) {
			onlyOnPath(t, programs...)
			testkit.Ggmlpack(
				t,
				"build",
				"host/cpu/x64",
				"--source",
				tiny,
				"--out",
				t.TempDir(),
			).Want(t, 0,
				"install gcc-linux-x64")
		})
	}
}
