package loader_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestYzmaKeepsTheChoice(t *testing.T) {
	llama := os.Getenv("GGMLPACK_TEST_LLAMA")
	model := os.Getenv("GGMLPACK_TEST_MODEL")
	testkit.Only(
		t,
		llama != "" && model != "",
		"set GGMLPACK_TEST_LLAMA to a release of llama.cpp with the chooser, and GGMLPACK_TEST_MODEL to a language model",
	)
	program := filepath.Join(t.TempDir(), "yzma")
	goTool(t, filepath.Join("testdata", "yzma"), "build", "-buildvcs=false", "-o", program, ".")
	k := kit(t.TempDir())
	k.build(t, llama)
	t.Setenv(kitVariable, string(k))
	newMachine(t, hopper, hopper)
	dir := installAll(t, k.gpuRelease())
	start := func(env string, args ...string) testkit.Result {
		cmd := exec.CommandContext(t.Context(), program, append([]string{dir}, args...)...)
		cmd.Env = append(os.Environ(), env)
		return testkit.Exec(t, cmd)
	}
	// The second line of each comes after Close, which leaves the CPU loaded.
	start("GGMLPACK_BACKEND=").Want(t, 0, "devices: CUDA0 CPU;\ndevices: CPU CUDA0;")
	start("GGML_STANDIN_FAULT_CUDA=abort").Want(t, 0, "devices: Vulkan0 CPU;\ndevices: CPU Vulkan0;")
	touched()
	start("GGMLPACK_BACKEND=cpu").Want(t, 0, "devices: CPU;\ndevices: CPU;")
	start("GGMLPACK_BACKEND=cpu", model).Want(t, 0, "devices: CPU;\n Paris")
	equal(t, "touched for the CPU", touched(), "")
}
