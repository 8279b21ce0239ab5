package plan

import "testing"

func TestWhichFilesAreInputsOfAModule(t *testing.T) {
	own := []string{"ggml-hip", "ggml-cuda"}
	for _, c := range []struct {
		ggmlDir, name string
		want          bool
	}{
		{".", "CMakeLists.txt", true},
		{".", "src/ggml-alloc.c", true},
		{".", "src/ggml-hip/CMakeLists.txt", true},
		{".", "src/ggml-cuda/vendors/hip.h", true},
		{".", "src/ggml-vulkan/CMakeLists.txt", false},
		{".", "tests/test.cpp", false},
		{".", "src/NOTES.md", false},
		{"ggml", "ggml/src/ggml.c", true},
		{"ggml", "cmake/common.cmake", true},
		{"ggml", "tools/CMakeLists.txt", true},
		{"ggml", "src/llama.cpp", false},
	} {
		if got := belongs(c.ggmlDir, c.name, own); got != c.want {
			t.Errorf("with ggml in %s, %s is an input: %t", c.ggmlDir, c.name, got)
		}
	}
}
