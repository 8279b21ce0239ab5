//go:build linux && amd64

package build_test

import (
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/ggmlpack/ggmlpack/internal/testkit/locked"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
)

// withCcache puts the locked ccache on PATH, where a build with the machine's own tools looks for one.
func (w *workshop) withCcache() *workshop {
	w.Helper()
	w.must(os.Mkdir(w.path("bin"), 0o755))
	w.must(os.Symlink(locked.Set(w, "ccache").Program("ccache"), w.path("bin/ccache")))
	w.env = append(w.env, "PATH="+w.path("bin")+":"+os.Getenv("PATH"))
	return w
}

func (w *workshop) moveTo(machine string) { w.env = append(w.env, "GGMLPACK_CACHE="+w.path(machine)) }

func (w *workshop) edit(name, old, text string) {
	w.Helper()
	content, err := os.ReadFile(w.path(name))
	w.must(err)
	if !strings.Contains(string(content), old) {
		w.Fatalf("%s lacks %q", name, old)
	}
	w.write(name, strings.Replace(string(content), old, text, 1))
}

func quietRegistry() http.Handler { return registry.New(registry.Logger(log.New(io.Discard, "", 0))) }

func newSharedCache(t *testing.T, handler http.Handler) string {
	t.Helper()
	return "oci://" + standin.Serve(t, handler).Host + "/cache"
}

func TestADaysChangeCostsWhatItChanged(t *testing.T) {
	w := newWorkshop(t).withCcache()
	const cell = "linux-x64/rpc/haswell"
	shared := newSharedCache(t, quietRegistry())
	w.build(cell, "--out", "first").Want(t, 0)
	w.wantCompiled("base.c first.c kernel.c plain.c registry.c second.c")
	// Objects that were compiled before the registry was named are shared too.
	w.build(cell, "--out", "first", "--cache-to", shared).Want(t, 0)

	w.moveTo("second machine, é 100%")
	w.edit("source/CMakeLists.txt", "PATCH 0", "PATCH 1")
	w.write("source/include/ggml-metal.h", "int metal;\n")
	w.write("source/src/ggml-rpc/second.c", "int second(void) { return 3; }\n")
	w.write("ggmlpack.yaml", "name: other\ncmake: {BUILD_NUMBER: 2}\n")
	const why = `linux-x64/rpc: changed: option BUILD_NUMBER ("" to "2"), source (CMakeLists.txt, include/ggml-metal.h (new), src/ggml-rpc/second.c)` + "\n"
	w.build(cell, "--cache-from", shared, "--dry-run", "--explain").Want(t, 0, why)
	w.build(
		cell,
		"--cache-to",
		shared,
		"--explain",
	).Want(t, 0, why,
		"linux-x64/rpc: objects: 1 reused, 1 compiled (src/ggml-rpc/second.c)")
	w.wantCompiled("second.c")

	w.build(cell, "--verify").Want(t, 0)
	w.wantCompiled("base.c first.c kernel.c plain.c registry.c second.c")
}

func TestEachStateOfAHeaderKeepsItsObjects(t *testing.T) {
	w := newWorkshop(t).withCcache()
	shared := newSharedCache(t, quietRegistry())
	for _, day := range []struct{ name, header, compiled string }{
		{"monday", "1", "base.c kernel.c plain.c registry.c"}, {"tuesday", "2", "base.c"}, {"wednesday", "1", ""},
	} {
		w.moveTo(day.name)
		w.write("source/src/ggml-cpu/shared.h", "#define SHARED "+day.header+"\n")
		w.write("source/unread.cmake", "# "+day.name)
		w.wantStatuses(0, "core=built cpu/x64=built", "linux-x64/cpu/x64", "--cache-to", shared, "--out", day.name+".out")
		w.wantCompiled(day.compiled)
	}
	// Ninja must know the headers of an object that it did not see compiled.
	w.write("source/src/ggml-cpu/shared.h", "#define SHARED 3\n")
	w.build("linux-x64/cpu/x64").Want(t, 0)
	w.wantCompiled("base.c")
}

func TestANewHeaderThatHidesAnotherIsNoticed(t *testing.T) {
	w := newWorkshop(t).withCcache()
	w.write("source/include/hidden.h", "int hidden = 1;\n")
	w.write("source/src/ggml-cpu/kernel.c", `#include "hidden.h"`+"\n")
	w.build("linux-x64/cpu/x64").Want(t, 0)
	w.wantCompiled("base.c kernel.c plain.c registry.c")
	w.write("source/src/ggml-cpu/hidden.h", "int hidden = 2;\n")
	w.build("linux-x64/cpu/x64", "--out", "other").Want(t, 0)
	w.wantCompiled("kernel.c")

	w.write("cache/objects/mine.txt", "mine")
	w.run("cache", "prune", "--max-size", "0").Want(t, 0)
	if left, _ := filepath.Glob(w.path("cache/objects/[^.]*")); len(left) != 1 || filepath.Base(left[0]) != "mine.txt" {
		t.Errorf("pruning left %q", left)
	}
}

func TestAUsersOwnCcacheKeepsItsSettings(t *testing.T) {
	w := newWorkshop(t).withCcache()
	w.env = append(w.env, "CCACHE_DIR="+w.path("own ccache"), "CCACHE_STATSLOG="+w.path("stats"))
	w.build("linux-x64/cpu/x64", "--launcher", "ccache").Want(t, 0)
	stats, err := os.ReadFile(w.path("stats"))
	w.must(err)
	if strings.Count(string(stats), "/ggml/src/") != 4 || !strings.Contains(string(stats), "cache_miss") {
		t.Errorf("the user's ccache did not see each of four files once:\n%s", stats)
	}
}

func TestADamagedObjectIsCompiledAgain(t *testing.T) {
	w := newWorkshop(t).withCcache()
	var damaging atomic.Bool
	shared := newSharedCache(t, damagingBlobs(quietRegistry(), &damaging))
	w.build("linux-x64/cpu/x64", "--cache-to", shared).Want(t, 0)
	w.wantCompiled("base.c kernel.c plain.c registry.c")
	damaging.Store(true)
	w.moveTo("second machine")
	w.write("source/unread.cmake", "")
	w.build(
		"linux-x64/cpu/x64",
		"--cache-from",
		shared,
		"--out",
		"other",
	).Want(t, 0, "some of the shared cache's objects are not used",
		"sha256")
	w.wantCompiled("base.c kernel.c plain.c registry.c")
}

func TestANewCommitCompilesOnlyTheFilesThatAreToldOfIt(t *testing.T) {
	w := newProject(t, paintTargets).withCcache()
	w.commitAll()
	w.build("linux-x64/cpu/x64").Want(t, 0)
	commit := w.commitAll()
	w.must(os.RemoveAll(w.path("cache/work")))
	w.build("linux-x64/cpu/x64", "--explain").Want(t, 0, " reused, 2 compiled (paint.c, vendor/mixer/mixer.c)")
	w.paintSays("commit=" + commit[:7])
}

// CMake names the object of such a file after the file's whole path, as it does for Vulkan's generated sources.
func TestASourceFromAnotherTreeIsReused(t *testing.T) {
	w := newWorkshop(t).withCcache()
	shared := newSharedCache(t, quietRegistry())
	w.edit("source/src/CMakeLists.txt", "base.c", "base.c ${CMAKE_SOURCE_DIR}/../../generated.c")
	for _, machine := range []struct{ name, says string }{{"first", "core: objects: 0 reused"}, {"the second", "core: objects: 3 reused, 0 compiled"}} {
		w.moveTo(machine.name)
		w.write(machine.name+"/work/generated.c", "int generated;\n")
		w.write("source/unread.cmake", "# "+machine.name)
		w.build(
			"linux-x64/cpu/x64",
			"--cache-to",
			shared,
			"--explain",
			"--out",
			machine.name+".out",
		).Want(t, 0,
			machine.says)
	}
}

func TestATreeOutlivesAVersionAndAName(t *testing.T) {
	w := newProject(t, "name: paint\n")
	w.build("linux-x64/cpu/x64").Want(t, 0)
	w.wantCompiled("base.c kernel.c plain.c registry.c")
	w.must(os.RemoveAll(w.path("cache/objects")))
	w.edit("source/ggml/CMakeLists.txt", "PATCH 0", "PATCH 1")
	w.write("ggmlpack.yaml", "name: brush\n")
	w.wantStatuses(0, "core=built cpu/x64=built", "linux-x64/cpu/x64", "--out", "other")
	w.wantCompiled("")
}
