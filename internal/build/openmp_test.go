//go:build linux && amd64

package build_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/harvest"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/locked"
)

// withOpenMP makes the tiny source use OpenMP as ggml does.
const withOpenMP = `
option(GGML_OPENMP "" OFF)
if(GGML_OPENMP)
  find_package(OpenMP REQUIRED)
  target_sources(ggml-base PRIVATE team.c)
  target_link_libraries(ggml-base PRIVATE OpenMP::OpenMP_C)
endif()
`

const team = `#include <omp.h>
#ifndef _OPENMP
#error the pragma would be ignored
#endif
void team(int *ids) {
#pragma omp parallel
  ids[omp_get_thread_num()] = 1;
}
`

func TestAMacOSBundleShipsOpenMP(t *testing.T) {
	w := newWorkshop(t)
	set := locked.Set(t, "openmp-osx-x64")
	top, err := os.ReadFile(w.path("source/CMakeLists.txt"))
	w.must(err)
	w.write("source/CMakeLists.txt", string(top)+withOpenMP)
	w.write("source/team.c", team)
	w.write("sign.sh", `printf signed >>"$1"`)
	w.write("ggmlpack.yaml", "source: source\nsign: sh sign.sh {file}\n")

	w.env = append(w.env, "GGMLPACK_CACHE="+testkit.ColdCache(t))
	testkit.Exec(t, w.command("build", "osx-x64/rpc/x64")).Want(t, 0)
	testkit.Exec(t, w.command("audit", "dist")).Want(t, 0, "0 errors, 0 warnings")
	testkit.Exec(t, w.command("install", "dist", "app", "--platform", "osx-x64", "--all")).Want(t, 0)

	imports, err := harvest.ImportsOf(w.path("app/libggml-base.dylib"))
	if !slices.Contains(imports, "@rpath/libomp.dylib") {
		t.Errorf("the core imports %q (%v)", imports, err)
	}
	if library, err := os.ReadFile(w.path("app/libomp.dylib")); !strings.HasSuffix(string(library), "signed") {
		t.Errorf("libomp.dylib is not signed, so a hardened program would refuse it (%v)", err)
	}
	text, err := os.ReadFile(w.path("app/licenses/llvm-openmp/LICENSE"))
	if !strings.Contains(string(text), "LLVM Exceptions to the Apache 2.0 License") {
		t.Errorf("the licence lacks its terms (%v)", err)
	}
	named := func(c bundles.Component) bool { return c.PURL == set.PURL(set.Conda[0]) }
	if !slices.ContainsFunc(
		w.release("dist").Index.Parts,
		func(p bundles.Part) bool { return slices.ContainsFunc(p.Components, named) },
	) {
		t.Errorf("no part names %v", set.Conda[0])
	}
}
