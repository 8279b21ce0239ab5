package loader_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
)

func TestOpenTakesTheLoadersOptions(t *testing.T) {
	a := newApp(t, hopper, hopper+";"+lavapipe)
	a.steps(
		`open={"prefer": ["vulkan"], "level": "x64"}`,
		"list",
	).Want(t, 0, "status=0 \nlist=Vulkan0,CPU;",
		"libggml-cpu-x64.so")
	a.steps(`open={"all_usable": true}`, "ranked").Want(t, 0, "ranked=CUDA0,Vulkan0,CPU;")
	a.steps(`open={"without": ["cuda"]}`, "list").Want(t, 0, "list=Vulkan0,CPU;")
	a.steps(
		`open={"only": ["cpu"]}`,
		`open={"only": ["cpu"]}`,
		"open",
		`open={}`,
	).Want(t, 0,
		"status=0 \nstatus=0 \nstatus=0 \nstatus=4 this process has already")
	// A refusal loads nothing, so the program may ask for less.
	a.steps(`open={"only": ["hip"]}`, "plan", "ranked", `open={"only": ["vulkan"]}`, "list").
		Want(t, 0, "status=2 hip was asked for", `"backend":"hip","reason":"not-in-release"`,
			"\n;\nstatus=0 \nlist=Vulkan0,CPU;")
	for options, want := range map[string]string{
		`{"prefr": ["cpu"]}`: `unknown field "prefr"`, `{"only": "cpu"}`: "only", `cpu`: "write one JSON object", `{} {}`: "more text",
		`{"timeout": "soon"}`: `such as "30s"`, `{"format": 2}`: "newer", `{"pin_digest": ""}`: `"from"`, `{"require_version": "<1"}`: "<1",
	} {
		a.steps("open="+options, "list").Want(t, 0, "status=2 ", want, "list=CUDA0,CPU;")
	}
}

func TestOptionsFileServesAnUnchangedProgram(t *testing.T) {
	a := newApp(t, hopper, hopper).reinstalled()
	testkit.Write(t, a.dir,
		map[string]string{"ggmlpack-options.json": "\ufeff{\"format\": 1,\r\n\"prefer\": [\"vulkan\"]}\r\n"})
	a.stock().Want(t, 0, "backends=Vulkan,CPU,")
	a.stock("GGMLPACK_BACKEND=cuda").Want(t, 0, "backends=CUDA,CPU,")
	a.steps(`open={"prefer": []}`, "list").Want(t, 0, "list=CUDA0,CPU;")
	testkit.Write(t, a.dir, map[string]string{"ggmlpack-options.json": "{prefer: vulkan}"})
	a.stock().Want(t, 0, "backends=CPU,", "ggmlpack-options.json: invalid character")
}

func TestABackendMayLieInAnotherFolder(t *testing.T) {
	a := newApp(t, hopper, hopper).reinstalled()
	other := filepath.Join(a.dir, "..", "other")
	must(t, os.Mkdir(other, 0o755))
	must(t, os.RemoveAll(filepath.Join(a.dir, "cuda13")))
	must(t, os.Rename(filepath.Join(a.dir, "cuda12"), filepath.Join(other, "cuda12")))
	a.steps("list").Want(t, 0, "list=Vulkan0,CPU;")
	const open = `open={"backend_dirs": ["../none", "../other"]}`
	a.steps(open, "list").Want(t, 0, "list=CUDA0,CPU;")
	testkit.Write(t, other, map[string]string{"cuda12/libggml-cuda.so": "another build"})
	a.steps(open, "list").Want(t, 0, "list=Vulkan0,CPU;", "differs from the index")
}

func TestFolderMayLackBackendsAndVendorLibraries(t *testing.T) {
	a := newApp(t, hopper, hopper).reinstalled()
	must(t, os.RemoveAll(filepath.Join(a.dir, "cuda13")))
	plan := decodePlan(t, a.steps("plan").Want(t, 0).Stdout)
	equal(t, "chosen", plan.Chosen, "[cuda12 cpu]")
	wantRejection(t, plan.Rejected, "cuda13", loader.ReasonNotInRelease, "its files are not in")

	vendor := filepath.Join(a.dir, "..", "vendor")
	must(t, os.Remove(filepath.Join(a.dir, "cuda12", "libcudart.so.12")))
	runtimeLibrary(t, filepath.Join(vendor, "libcudart.so.12"), "the vendor's own package")
	a.steps("list").Want(t, 0, "list=Vulkan0,CPU;", "missing-library")
	touched()
	a.steps(`open={"runtime_dirs": ["../none", "../vendor"]}`, "list").Want(t, 0, "list=CUDA0,CPU;")
	testkit.WantError(t, fmt.Errorf("%s", touched()), "the vendor's own package")

	must(t, os.RemoveAll(filepath.Join(a.dir, "cuda12")))
	a.steps("list").Want(t, 0, "list=Vulkan0,CPU;")
	equal(t, "CUDA's driver was opened", strings.Contains(touched(), "cuda driver"), false)
}

func TestBackendIsDownloadedOnDemand(t *testing.T) {
	a := newApp(t, hopper, hopper).reinstalled("--backend", "vulkan")
	var served atomic.Value
	served.Store("chooser")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, a.path(strings.Replace(r.URL.Path, "chooser", served.Load().(string), 1)))
	}))
	defer server.Close()
	from := func(step, release, more string) string {
		return fmt.Sprintf(`%s={"from": "%s/%s"%s}`, step, server.URL, release, more)
	}

	a.steps(from("open", "gpu", ""), "list").Want(t, 0, "has another build of ggml", "list=Vulkan0,CPU;")
	a.steps(from("open", "nothing", ""), "list").Want(t, 0, "nothing is downloaded", "list=Vulkan0,CPU;")
	a.steps(
		from("open", "chooser", `, "pin_digest": "`+strings.Repeat("0", 64)+`"`),
	).Want(t, 0, "status=2 ",
		"is not trusted")
	a.steps(from("cancel", "chooser", ""), "ranked").Want(t, 0, "status=3 the download was cancelled\n;")
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	result := a.steps(
		from("open", "chooser", `, "only": ["cuda"]`),
		"list",
	).Want(t, 0, "arrived=linux-x64/cuda13\n",
		"list=CUDA0,CPU;")
	equal(t, "the core was downloaded", strings.Contains(result.Stdout, "core"), false)
	// The next version at that address has another core.
	served.Store("gpu")
	a.steps(from("open", "chooser", ""), "list").Want(t, 0, "has another build of ggml", "list=CUDA0,CPU;")
	server.Close()
	testkit.Ggmlpack(t, "cache", "prune", "--unused", "0").Want(t, 0)
	a.steps(from("open", "chooser", ""), "list").Want(t, 0, "status=0 \nlist=CUDA0,CPU;")
}

func TestInstallTriesTheBackendFirst(t *testing.T) {
	m := newMachine(t, hopper, hopper)
	t.Setenv("GGML_STANDIN_FAULT_CUDA", "abort")
	dir := filepath.Join(t.TempDir(), "app")
	testkit.Ggmlpack(t, "install", m.gpuRelease(), dir, "--backend", "cuda").Want(t, 1, "stand-in gives up")
	testkit.Ggmlpack(t, "install", m.gpuRelease(), dir).Want(t, 0, "stand-in gives up", "cpu, vulkan")
	program := stockProgram(t, filepath.Join(dir, "stock"), dir, "-Wl,-rpath,$ORIGIN")
	testkit.Exec(t, exec.CommandContext(t.Context(), program)).Want(t, 0, "backends=Vulkan,CPU,")
}
