//go:build linux && amd64

package pipeline

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestDeviceCodeReachesItsShardWithoutARegistry(t *testing.T) {
	testkit.Full(t)
	lists := testlibs.Read(t,
		filepath.Join(testkit.Root(), "internal", "build", "testdata", "tiny", "src", "CMakeLists.txt"))
	repository, whole := newRepository(
		t,
		"platforms: linux-x64\nbackends: cuda13\nlevels: x64\ngpu-targets: {cuda13: [sm_75, sm_80, sm_86, sm_87, sm_89, 90, sm_120a]}\n",
		map[string]string{
			"src/CMakeLists.txt": string(lists) + "option(GGML_CUDA \"\" OFF)\nggml_add_backend(CUDA)\n",
			"src/ggml-cuda/CMakeLists.txt": "find_package(CUDAToolkit REQUIRED)\nset(CMAKE_CUDA_RUNTIME_LIBRARY Shared)\nenable_language(CUDA)\n" +
				"add_module(ggml-cuda twice.cu)\ntarget_link_libraries(ggml-cuda PRIVATE CUDA::cudart)\n",
			"src/ggml-cuda/twice.cu": "__global__ void twice(float *x) { *x *= 2; }\n" +
				"extern \"C\" int ggml_backend_init(float *x) { twice<<<1, 1>>>(x); return 0; }\n",
		},
	)
	w := newWorkflow(t, repository, map[string]string{"inputs.config": configFile})
	logs, _ := filepath.Glob(filepath.Join(w.build(3, 1)[0].cache, "work", "linux-x64-cuda13-*", "build.log"))
	if len(logs) != 1 {
		t.Fatalf("the shard has the logs %v", logs)
	}
	if log := string(
		testlibs.Read(t, logs[0]),
	); !strings.Contains(log, "twice.cu") ||
		strings.Contains(log, "compiling device code") {
		t.Errorf("the shard must compile the host half alone:\n%s", log)
	}
	w.pass("sign", "publish")
	w.wantRelease(whole)
}
