//go:build linux && amd64

package build_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

// generatedModule makes its source with a command, from a file of its own and one outside the source.
const generatedModule = `add_custom_command(OUTPUT shaders.c DEPENDS shader.txt
  COMMAND cat ${CMAKE_CURRENT_SOURCE_DIR}/shader.txt OUTSIDE >shaders.c)
add_module(ggml-vulkan ../ggml-rpc/first.c ${CMAKE_CURRENT_BINARY_DIR}/shaders.c)
`

func TestGeneratedSourcesAreMadeAgainOnlyWhenTheyWouldDiffer(t *testing.T) {
	w := newWorkshop(t)
	top := string(testlibs.Read(t, w.path("source/CMakeLists.txt")))
	list := string(testlibs.Read(t, w.path("source/src/CMakeLists.txt")))
	testkit.Write(t, w.dir, map[string]string{
		"sdk/bin/glslc":                         "",
		"sdk/include/vulkan/vulkan_core.h":      "void VKAPI_CALL vkNothing(void);",
		"sdk/include/spirv/unified1/spirv.hpp":  "",
		"source/CMakeLists.txt":                 top + "option(GGML_VULKAN \"\" OFF)\n",
		"source/src/CMakeLists.txt":             list + "ggml_add_backend(VULKAN)\n",
		"source/src/ggml-vulkan/CMakeLists.txt": strings.Replace(generatedModule, "OUTSIDE", w.path("outside.txt"), 1),
		"source/src/ggml-vulkan/shader.txt":     `const char *own = "first shader";`,
		"outside.txt":                           `const char *other = "first outside";`,
	})
	w.env = append(w.env, "VULKAN_SDK="+w.path("sdk"))
	inGenerator := func(name string) string {
		found, _ := filepath.Glob(w.path("cache/work/vulkan-generated-*/" + name))
		return strings.Join(found, "")
	}
	// build compiles the module anew, as a further platform would.
	build := func(wantGenerated bool, wantTexts ...string) {
		t.Helper()
		w.must(os.RemoveAll(w.path("cache/parts")))
		_ = os.Remove(inGenerator("build.log"))
		w.build("linux-x64/vulkan/x64").Want(t, 0)
		if generated := inGenerator("build.log") != ""; generated != wantGenerated {
			t.Errorf("the generator ran: %t", generated)
		}
		testkit.Exec(t, w.command("install", "dist", "app", "--all")).Want(t, 0)
		module := string(testlibs.Read(t, w.path("app/libggml-vulkan.so")))
		for _, text := range wantTexts {
			if !strings.Contains(module, text) {
				t.Errorf("the module lacks %q", text)
			}
		}
	}
	build(true, "first shader", "first outside")
	build(false, "first shader", "first outside")

	// The module's proof must hold what the skipped generator had read.
	w.write("outside.txt", `const char *other = "second outside";`)
	w.wantStatuses(0, "core=cached cpu/x64=cached vulkan=built", "linux-x64/vulkan/x64")
	build(false, "second outside")

	w.must(os.Remove(inGenerator("build/src/ggml-vulkan/shaders.c")))
	build(true, "first shader")

	w.write("source/src/ggml-vulkan/shader.txt", `const char *own = "second shader";`)
	w.must(os.RemoveAll(w.path("dist")))
	build(true, "second shader")
}
