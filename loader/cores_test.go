package loader_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// twoCoreIndex is wholeIndex with hip and sycl on a second core, which has the x64 level alone.
func twoCoreIndex(t *testing.T, more ...bundles.Part) *bundles.Index {
	index := wholeIndex(t, matrix.LinuxX64)
	for _, part := range index.Parts {
		part.ABI.Compiler = "gnu"
		if part.Backend != matrix.HIP && part.Backend != matrix.SYCL {
			more = append(more, part)
		}
		part.ABI.Compiler = "msvc"
		if part.Backend == matrix.HIP || part.Backend == matrix.SYCL || part.Kind == bundles.KindCore ||
			part.Level == "x64" {
			more = append(more, part)
		}
	}
	index, err := release.Assemble(*index, more)
	must(t, err)
	return index
}

func TestTheCoreThatServesTheMachineBestIsChosen(t *testing.T) {
	both := func(h *host.Description) { driverOf(h, host.HIP).Devices[1].Target = "gfx1201" }
	noNVIDIA := func(h *host.Description) {
		driverOf(h, host.CUDA).Devices = nil
		driverOf(h, host.Vulkan).Devices = slices.DeleteFunc(
			driverOf(h, host.Vulkan).Devices,
			func(d host.Device) bool { return d.Vendor == "nvidia" },
		)
	}
	for _, c := range []struct {
		name, host string
		edit       func(*host.Description)
		option     loader.Option
		chosen     string
		backend    matrix.Backend
		reason     loader.Reason
	}{
		{"the discrete card's best backend", "laptop", nil, nil, "[cuda13 vulkan cpu] core", "sycl", loader.ReasonOutranked},
		{"an integrated GPU alone", "laptop", noNVIDIA, nil, "[sycl cpu] core+msvc", "vulkan", loader.ReasonOutranked},
		{"HIP drives both cards", "two-radeons", both, nil, "[hip cpu] core+msvc", "cuda13", loader.ReasonNoDriver},
		{"preferred", "laptop", nil, loader.Prefer("sycl"), "[sycl cpu] core+msvc", "cuda13", loader.ReasonOutranked},
		{"no GPU", "laptop", nil, loader.Only("cpu"), "[cpu] core", "sycl", loader.ReasonNotRequested},
		{"by variant", "laptop", nil, loader.Variant("msvc"), "[sycl cpu] core+msvc", "cuda13", loader.ReasonOtherVariant},
		{"a level that one core lacks", "two-radeons", both, loader.Level("sse42"), "[vulkan cpu] core", "hip", loader.ReasonNotInRelease},
		{"HIP would leave a discrete card idle", "two-radeons", nil, nil, "[vulkan cpu] core", "hip", loader.ReasonOutranked},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := described(t, c.host)
			options := []loader.Option{}
			if c.edit != nil {
				c.edit(h)
			}
			if c.option != nil {
				options = append(options, c.option)
			}
			choice, err := loader.Choose(twoCoreIndex(t), h, options...)
			must(t, err)
			equal(t, "choice", []any{choice.Chosen, strings.TrimPrefix(choice.Parts[0].ID, "linux-x64/")}, "["+c.chosen+"]")
			wantRejection(t, choice.Rejected, c.backend, c.reason)
		})
	}
	_, err := loader.Choose(twoCoreIndex(t), described(t, "laptop"), loader.Only("cuda", "sycl"))
	testkit.WantError(t, err, "sycl was asked for", "only one core")

	project := bundles.Part{
		ID:       "project",
		Kind:     bundles.KindProject,
		Platform: matrix.LinuxX64,
		ABI:      bundles.ABI{Compiler: "gnu"},
	}
	_, err = loader.Choose(twoCoreIndex(t, project), described(t, "laptop"), loader.Only("sycl"))
	testkit.WantError(t, err, "lacks the application's own libraries")
}

// twoCoreRelease moves the stand-in CUDA modules to a second core, which is the first with a byte added to each library.
func twoCoreRelease(m machine) string {
	t, dir := m.t, filepath.Join(m.t.TempDir(), "dist")
	old, err := release.Open(m.gpuRelease())
	must(t, err)
	var staged []release.Staged
	for _, part := range old.Index.Parts {
		isCUDA := part.Backend.Family() == "cuda"
		next := old.Staged(part)
		next.ABI.Compiler = "gnu"
		if !isCUDA {
			staged = append(staged, next)
		}
		next.ABI.Compiler = "msvc"
		if part.Kind == bundles.KindCore {
			var inputs []release.Input
			for _, file := range part.Files {
				data, err := os.ReadFile(filepath.Join(m.installed(), file.Path))
				must(t, err)
				inputs = append(inputs, release.Input{Path: file.Path, Role: file.Role, Data: append(data, 0)})
			}
			next = standin.Stage(t, next.Part, inputs...)
		}
		if isCUDA || part.Kind == bundles.KindCore || part.Kind == bundles.KindLevel {
			staged = append(staged, next)
		}
	}
	_, err = release.Add(t.Context(), dir, *old.Index, staged)
	must(t, err)
	return dir
}

func TestTheOtherCoreTakesOverWhenABackendFailsItsTrial(t *testing.T) {
	m := newMachine(t, ada, ada)
	dist := twoCoreRelease(m)
	all := filepath.Join(t.TempDir(), "all")
	testkit.Ggmlpack(t, "install", dist, all, "--all").Want(t, 0)
	for _, name := range []string{"libggml-vulkan.so", "msvc/libggml-cpu-x64.so", "cuda13/libggml-cuda.so"} {
		_, err := os.Stat(filepath.Join(all, name))
		must(t, err)
	}
	for _, from := range []string{dist, all} {
		t.Setenv("CUDA_STANDIN_FAULT", "")
		r := run(t, 0, "check", from)
		equal(t, "healthy", []any{r.Chosen, r.Parts[0].ID}, "[[cuda13 cpu] linux-x64/core+msvc]")
		wantRejection(t, r.Rejected, matrix.Vulkan, loader.ReasonOutranked)
		t.Setenv("CUDA_STANDIN_FAULT", "segfault")
		r = run(t, 0, "check", from)
		equal(t, "CUDA crashes", []any{r.Chosen, r.Parts[0].ID}, "[[vulkan cpu] linux-x64/core]")
		wantRejection(t, r.Rejected, matrix.CUDA13, loader.ReasonCrashed)
	}
}

func TestInstallingOneBackendLaysItsCoreOutFlat(t *testing.T) {
	m := newMachine(t, ada, ada)
	dir := filepath.Join(t.TempDir(), "cuda")
	testkit.Ggmlpack(t, "install", twoCoreRelease(m), dir, "--all", "--backend", "cuda13").Want(t, 0)
	if _, err := os.Stat(filepath.Join(dir, "msvc")); err == nil {
		t.Error("the only core lies in a sub-folder")
	}
	equal(t, "chosen", run(t, 0, "devices", dir).Chosen, "[cuda13 cpu]")
}

func TestAProcessKeepsTheCoreThatItHolds(t *testing.T) {
	if !isolated(t, func() { t.Setenv("GGMLPACK_RELEASE", twoCoreRelease(newMachine(t, ada, ada))) }) {
		return
	}
	rt, err := loader.Open(t.Context(), "", quiet, loader.Only(matrix.CPU))
	must(t, err)
	_, err = rt.Add(t.Context(), "cuda")
	testkit.WantError(t, err, "this process has loaded the gnu one")
	rt, err = loader.Open(t.Context(), "", quiet)
	must(t, err)
	equal(t, "chosen by a second Open", rt.Choice().Chosen, "[vulkan cpu]")
}
