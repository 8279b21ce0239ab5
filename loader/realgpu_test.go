package loader_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// realGPU is a machine with an NVIDIA card, and a release that holds cpu, vulkan and cuda13.
type realGPU struct{ release, binary, installed string }

// TestRealGPU needs neither Go nor this repository when it runs: `go test -c` makes a binary to carry to the machine.
func TestRealGPU(t *testing.T) {
	const installedVariable = "LOADER_TEST_INSTALLED"
	testkit.Only(
		t,
		os.Getenv(releaseVariable) != "" && os.Getenv("GGMLPACK_TEST_BINARY") != "",
		"set "+releaseVariable+" to a release with cpu, vulkan and cuda13, and GGMLPACK_TEST_BINARY to ggmlpack",
	)
	var g realGPU
	var err error
	g.release, err = filepath.Abs(os.Getenv(releaseVariable))
	must(t, err)
	g.binary, err = filepath.Abs(os.Getenv("GGMLPACK_TEST_BINARY"))
	must(t, err)
	if os.Getenv(isolatedVariable) == "" {
		t.Setenv("GGMLPACK_CACHE", t.TempDir())
		t.Setenv(installedVariable, installAll(t, g.release))
	}
	g.installed = os.Getenv(installedVariable)
	t.Run("host", g.host)
	t.Run("cuda-by-default", g.cudaByDefault)
	t.Run("one-card-two-routes", g.oneCardTwoRoutes)
	t.Run("each-on-request", g.eachOnRequest)
	t.Run("both-in-one-process", g.bothInOneProcess)
	t.Run("vulkan-added-later", g.vulkanAddedLater)
	t.Run("only-bundled-runtime-is-mapped", g.onlyBundledRuntime)
	t.Run("cpu-opens-no-driver", g.cpuOpensNoDriver)
	t.Run("exec", g.exec)
	t.Run("vulkan-when-the-runtime-is-removed", g.withoutRuntime)
}

func (g realGPU) run(t *testing.T, args ...string) testkit.Result {
	t.Helper()
	start := time.Now()
	result := testkit.Exec(t, exec.CommandContext(t.Context(), g.binary, args...))
	t.Logf(
		"ggmlpack %s: status %d after %s\n%s%s",
		strings.Join(args, " "),
		result.Status,
		time.Since(start).Round(time.Millisecond),
		strings.Join(strings.Fields(result.Stdout), " ")+"\n",
		result.Stderr,
	)
	return result
}

func (g realGPU) report(t *testing.T, args ...string) report {
	t.Helper()
	return decode(t, g.run(t, append(args, "--json")...).Want(t, 0))
}

func (g realGPU) host(t *testing.T) {
	description, err := host.Parse([]byte(g.run(t, "host", "--json").Want(t, 0).Stdout))
	must(t, err)
	cards := description.Driver(host.CUDA).Devices
	if len(cards) == 0 || cards[0].Name == "" || cards[0].Memory == 0 || cards[0].PCI == "" || cards[0].UUID == "" ||
		cards[0].Target == "sm_00" {
		t.Fatalf("CUDA's card is not fully described: %+v", description.Driver(host.CUDA))
	}
	if !slices.ContainsFunc(
		description.Driver(host.Vulkan).Devices,
		func(d host.Device) bool { return d.Same(cards[0].Identity) && d.Vendor == "nvidia" },
	) {
		t.Fatalf("Vulkan does not see the card %+v: %+v", cards[0].Identity, description.Driver(host.Vulkan))
	}
}

func (g realGPU) cudaByDefault(t *testing.T) {
	r := g.report(t, "check", g.release)
	equal(t, "chosen", r.Chosen, "[cuda13 cpu]")
	equal(t, "first device", []any{r.Devices[0].Name, r.Devices[0].Default, r.Devices[0].Type}, "[CUDA0 true gpu]")
	wantRejection(t, r.Rejected, matrix.Vulkan, loader.ReasonOutranked)
	wantComputed(t, r.Products, "CUDA0")
}

func (g realGPU) oneCardTwoRoutes(t *testing.T) {
	r := g.report(t, "devices", g.release, "--all")
	equal(t, "routes of the first card", r.Cards[0].Routes, "[cuda13 vulkan]")
	var routes []matrix.Backend
	for _, d := range r.Devices {
		if d.Same(r.Cards[0].Identity) {
			routes = append(routes, d.Backend)
		}
	}
	equal(t, "backends of the devices with its identity", routes, "[cuda13 vulkan]")
}

func (g realGPU) eachOnRequest(t *testing.T) {
	for backend, device := range map[string]string{"cuda13": "CUDA0", "vulkan": "Vulkan0", "cpu": "CPU"} {
		t.Run(backend, func(t *testing.T) {
			r := g.report(t, "check", g.release, "--backend", backend)
			equal(t, "chosen", r.Chosen, slices.Compact([]string{backend, "cpu"}))
			equal(t, "default device", r.Devices[0].Name, device)
			if r.Devices[0].Type == host.Software {
				t.Errorf("%s is a software device", r.Devices[0].Description)
			}
			wantComputed(t, r.Products, device)
		})
	}
}

func (g realGPU) bothInOneProcess(t *testing.T) {
	if !isolated(t, func() {}) {
		return
	}
	rt, err := loader.Open(t.Context(), g.release, loader.Only("cuda", "vulkan"))
	must(t, err)
	t.Logf("%+v", descriptions(rt.Devices()))
	where, err := rt.Place("main=cuda:0,vae=vulkan:" + rt.Default().PCI + ",clip=cpu")
	must(t, err)
	equal(t, "link between the routes", where.Main().LinkTo(where.Of("vae")), loader.Link{SameCard: true})
	var computing sync.WaitGroup
	for _, part := range []string{"main", "vae", "clip"} {
		computing.Go(func() {
			device := where.Of(part)
			if err := loader.Prove(device); err != nil {
				t.Error(err)
			}
			t.Logf("%s computed on %s, which has %d of %d bytes free", part, device, device.FreeMemory(), device.Memory)
		})
	}
	computing.Wait()
}

func (g realGPU) vulkanAddedLater(t *testing.T) {
	if !isolated(t, func() {}) {
		return
	}
	rt, err := loader.Open(t.Context(), g.release, loader.RequireGPU())
	must(t, err)
	must(t, loader.Prove(rt.Default()))
	added, err := rt.Add(t.Context(), matrix.Vulkan)
	must(t, err)
	must(t, loader.Prove(added[0]))
	equal(t, "default and added", []any{rt.Default(), added[0], added[0].Routes}, "[CUDA0 Vulkan0 [cuda13 vulkan]]")
}

// mapped returns the files of this process whose names start with one of the prefixes.
func mapped(t testing.TB, prefixes ...string) []string {
	t.Helper()
	maps, err := os.ReadFile("/proc/self/maps")
	must(t, err)
	var paths []string
	for line := range strings.Lines(string(maps)) {
		_, path, _ := strings.Cut(strings.TrimSpace(line), " /")
		if slices.ContainsFunc(
			prefixes,
			func(prefix string) bool { return strings.HasPrefix(filepath.Base(path), prefix) },
		) {
			paths = append(paths, "/"+path)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

func (g realGPU) onlyBundledRuntime(t *testing.T) {
	if !isolated(t, func() {}) {
		return
	}
	rt, err := loader.Open(t.Context(), g.release, loader.Only("cuda13"))
	must(t, err)
	must(t, loader.Prove(rt.Default()))
	paths := mapped(t, "libcudart", "libcublas", "libggml", "libgomp")
	t.Logf("mapped:\n%s\nof the driver: %s", strings.Join(paths, "\n"), mapped(t, "libcuda.", "libnv"))
	cache, err := filepath.EvalSymlinks(os.Getenv("GGMLPACK_CACHE"))
	must(t, err)
	for _, path := range paths {
		if !strings.HasPrefix(path, cache) {
			t.Errorf("%s is not from the bundle", path)
		}
	}
	for _, prefix := range []string{"libcudart.", "libcublas.", "libcublasLt.", "libggml-base."} {
		equal(t, "copies of "+prefix, len(mapped(t, prefix)), 1)
	}
}

func (g realGPU) cpuOpensNoDriver(t *testing.T) {
	if !isolated(t, func() {}) {
		return
	}
	rt, err := loader.Open(t.Context(), g.installed, loader.Only("cpu"))
	must(t, err)
	must(t, loader.Prove(rt.Default()))
	equal(t, "GPU libraries in the process",
		mapped(t, "libcu", "libnv", "libvulkan", "libggml-cuda", "libggml-vulkan"), "[]")
}

func (g realGPU) exec(t *testing.T) {
	// The program lies beside every backend, and runs with them in its working directory too.
	program := stockProgram(t, filepath.Join(g.installed, "stock"), g.installed, "-Wl,-rpath,$ORIGIN")
	t.Chdir(g.installed)
	for backend, want := range map[string][]string{
		"cuda13": {"best=CUDA0 ", "backends=CUDA,CPU, "}, "vulkan": {"best=Vulkan0 ", "backends=Vulkan,CPU, "}, "cpu": {"best=CPU ", "backends=CPU, "},
	} {
		t.Run(backend, func(t *testing.T) {
			g.run(t, "exec", g.release, "--backend", backend, "--", program).Want(t, 0, want...)
		})
	}
	t.Run("device", func(t *testing.T) {
		g.run(
			t,
			"exec",
			g.release,
			"--device",
			"Vulkan0",
			"--",
			program,
		).Want(t, 0, "best=Vulkan0 ",
			"backends=Vulkan,CPU, devices=2")
	})
}

func (g realGPU) withoutRuntime(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(g.installed, bundles.InstalledFile))
	must(t, err)
	index, err := bundles.Parse(data)
	must(t, err)
	for _, part := range index.Parts {
		for _, file := range part.Files {
			if part.Kind == bundles.KindRuntime && file.Role == bundles.RoleLibrary {
				must(t, os.Remove(filepath.Join(g.installed, file.Path)))
			}
		}
	}
	r := g.report(t, "check", g.installed)
	equal(t, "chosen", r.Chosen, "[vulkan cpu]")
	wantRejection(t, r.Rejected, matrix.CUDA13, loader.ReasonMissingLibrary, "libcu")
	wantComputed(t, r.Products, "Vulkan0")
	g.run(t, "devices", g.installed, "--backend", "cuda13").Want(t, 1, "libcu", "is missing")
}

func wantComputed(t testing.TB, results []loader.Result, device string) {
	t.Helper()
	right := slices.DeleteFunc(
		slices.Clone(results),
		func(r loader.Result) bool { return r.Device != device || r.Status != "ok" },
	)
	equal(t, "correct products on "+device, len(right), 10)
}
