package loader_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// wholeIndex describes a release with every level and most backends. Each archive is 1 MB, and each runtime 500.
func wholeIndex(t testing.TB, platform matrix.Platform) *bundles.Index {
	t.Helper()
	var parts []bundles.Part
	add := func(part bundles.Part, requires ...bundles.Requirement) {
		part.Platform = platform
		part.Requires = requires
		part.Archive.Size = 1e6
		part.ID = release.PartID(part)
		if part.Kind == bundles.KindRuntime {
			part.Archive.Size = 500e6
		}
		parts = append(parts, part)
	}
	backend := func(name matrix.Backend, variant string, requires ...bundles.Requirement) {
		add(bundles.Part{Kind: bundles.KindBackend, Backend: name, Variant: variant}, requires...)
	}
	add(bundles.Part{Kind: bundles.KindCore})
	if platform.OS() == "linux" {
		parts[0].Requires = []bundles.Requirement{{Type: bundles.RequireGlibc, Min: "2.27"}}
	}
	for _, level := range matrix.Levels(platform) {
		add(bundles.Part{Kind: bundles.KindLevel, Level: level.Name, Rank: level.Rank},
			bundles.Requirement{Type: bundles.RequireCPUFeatures, Names: level.Features})
	}
	backend(matrix.CUDA13, "", cudaDriver("13.0"), gpuTargets("sm_86 sm_120a compute_75@13.2"))
	add(bundles.Part{Kind: bundles.KindRuntime, Backend: matrix.CUDA13})
	backend(matrix.CUDA12, "", cudaDriver("12.4"), gpuTargets("sm_61@12.8 sm_86 compute_80@12.9"))
	backend(matrix.HIP, "", gpuTargets("gfx1100 gfx90a:xnack- gfx12-generic"))
	if platform.OS() == "linux" {
		add(bundles.Part{Kind: bundles.KindRuntime, Backend: matrix.HIP},
			bundles.Requirement{Type: bundles.RequireGlibc, Min: "2.31"})
	}
	backend(matrix.SYCL, "", bundles.Requirement{Type: bundles.RequireLibstdcxx, Min: "3.4.30"})
	backend(matrix.Vulkan, "", bundles.Requirement{Type: bundles.RequireHostLibraries, Names: []string{"libvulkan.so.1"}})
	backend(matrix.OpenCL, "")
	backend(matrix.OpenCL, "adreno")
	backend(matrix.RPC, "")
	index, err := release.Assemble(bundles.Index{GGML: bundles.Source{Version: "1.1.1", Commit: "bb877c0c51f38c52"}},
		parts)
	must(t, err)
	return index
}

// described reads one of the descriptions in host/testdata, which are made up.
func described(t testing.TB, name string) *host.Description {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "host", "testdata", name+".json"))
	must(t, err)
	description, err := host.Parse(data)
	must(t, err)
	return description
}

func driverOf(h *host.Description, api host.API) *host.Driver {
	return &h.Drivers[slices.IndexFunc(h.Drivers, func(d host.Driver) bool { return d.API == api })]
}

func TestChoose(t *testing.T) {
	type edit = func(*host.Description)
	nvidia := func(target, version string) edit {
		return func(h *host.Description) {
			driverOf(h, host.CUDA).Version = version
			driverOf(h, host.CUDA).Devices[0].Target = target
		}
	}
	for _, c := range []struct {
		name, host string
		edit       edit
		option     loader.Option
		chosen     string
		backend    matrix.Backend
		reason     loader.Reason
		says       string
	}{
		{"each GPU gets its best", "laptop", nil, nil, "[cuda13 sycl cpu]", "rpc", loader.ReasonNotRequested, "on request"},
		{"cubin on a later minor", "laptop", nvidia("sm_89", "13.0"), nil, "[cuda13 sycl cpu]", "cuda12", loader.ReasonOutranked, ""},
		{"driver too old for the toolkit", "laptop", nvidia("sm_86", "12.6"), nil, "[cuda12 sycl cpu]", "cuda13", loader.ReasonDriverTooOld, "580"},
		{"driver too old for the PTX", "laptop", nvidia("sm_90", "13.0"), nil, "[cuda12 sycl cpu]", "cuda13", loader.ReasonDriverTooOld, "CUDA 13.2"},
		{"driver too old for all PTX", "laptop", nvidia("sm_90", "12.6"), nil, "[vulkan sycl cpu]", "cuda12", loader.ReasonDriverTooOld, "575"},
		{"Pascal", "laptop", nvidia("sm_61", "13.0"), nil, "[cuda12 sycl cpu]", "cuda13", loader.ReasonNoGPUCode, "sm_61"},
		{"own version of an a target", "laptop", nvidia("sm_120", "13.0"), nil, "[cuda13 sycl cpu]", "", "", ""},
		{"later version of an a target", "laptop", nvidia("sm_121", "13.0"), nil, "[cuda12 sycl cpu]", "cuda13", loader.ReasonDriverTooOld, ""},
		{"Orin is no desktop Ampere", "laptop", nvidia("sm_87", "12.6"), nil, "[vulkan sycl cpu]", "cuda12", loader.ReasonDriverTooOld, "CUDA 12.9"},
		{"Orin under the unified driver", "laptop", nvidia("sm_87", "13.2"), nil, "[cuda13 sycl cpu]", "", "", ""},
		{"old libstdc++", "laptop", func(h *host.Description) { h.Libstdcxx = "3.4.9" }, nil, "[cuda13 vulkan cpu]", "sycl", loader.ReasonLibstdcxx, "3.4.30"},
		{"denied", "laptop", func(h *host.Description) {
			*driverOf(h, host.CUDA) = host.Driver{API: host.CUDA, State: host.Denied, Problem: "/dev/nvidiactl"}
		}, nil, "[vulkan sycl cpu]", "cuda13", loader.ReasonDenied, "/dev/nvidiactl"},
		{"host library", "laptop", func(h *host.Description) { h.Libraries["libvulkan.so.1"] = "" }, nil, "[cuda13 sycl cpu]", "vulkan", loader.ReasonMissingLibrary, "libvulkan"},
		{"order", "laptop", nil, loader.Prefer("vulkan"), "[vulkan cpu]", "cuda13", loader.ReasonOutranked, "vulkan drives"},
		{"order that ends at the CPU", "laptop", nil, loader.Prefer("sycl", "cpu"), "[sycl cpu]", "cuda13", loader.ReasonNotRequested, ""},
		{"all", "laptop", nil, loader.AllUsable(), "[cuda13 sycl vulkan opencl cpu]", "opencl", loader.ReasonOtherVariant, "Adreno"},
		{"family", "laptop", nvidia("sm_61", "13.0"), loader.Only("CUDA", "rpc"), "[cuda12 rpc cpu]", "vulkan", loader.ReasonNotRequested, ""},
		{"end user beats the order", "laptop", func(h *host.Description) { h.Variables = map[string]string{"GGMLPACK_BACKEND": "VK"} },
			loader.Prefer("cuda"), "[vulkan cpu]", "", "", ""},
		{"one of two cards has no code", "two-radeons", nil, nil, "[hip vulkan cpu]", "cuda13", loader.ReasonNoDriver, ""},
		{"glibc too old for the runtime", "two-radeons", func(h *host.Description) { h.Glibc = "2.28" }, nil, "[vulkan cpu]", "hip", loader.ReasonLibc, "needs glibc 2.31"},
		{"generic target", "two-radeons", func(h *host.Description) { driverOf(h, host.HIP).Devices[1].Target = "gfx1201" }, nil, "[hip cpu]", "", "", ""},
		{"a card that the user hid", "two-radeons", func(h *host.Description) {
			h.Variables, driverOf(h, host.HIP).Devices = map[string]string{"HIP_VISIBLE_DEVICES": "0"}, driverOf(h, host.HIP).Devices[:1]
		}, nil, "[hip cpu]", "vulkan", loader.ReasonOutranked, ""},
		{"Adreno", "snapdragon", nil, nil, "[opencl cpu]", "opencl", loader.ReasonOutranked, "opencl+adreno"},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := described(t, c.host)
			if c.edit != nil {
				c.edit(h)
			}
			index := wholeIndex(t, h.Platform)
			var options []loader.Option
			if c.option != nil {
				options = append(options, c.option)
			}
			choice, err := loader.Choose(index, h, options...)
			must(t, err)
			equal(t, "chosen", choice.Chosen, c.chosen)
			equal(t, "bundles accounted for", len(choice.Chosen)+len(choice.Rejected), len(index.Bundles))
			if c.reason != "" {
				wantRejection(t, choice.Rejected, c.backend, c.reason, c.says)
			}
		})
	}
}

func TestCardsAreMergedAndRankedByType(t *testing.T) {
	for name, want := range map[string]string{
		"laptop":      "[[gpu [cuda13 vulkan]] [igpu [sycl vulkan opencl]] [software []]]",
		"two-radeons": "[[gpu [hip vulkan]] [gpu [vulkan]]]",
		"snapdragon":  "[[igpu [opencl vulkan]]]",
	} {
		h := described(t, name)
		choice, err := loader.Choose(wholeIndex(t, h.Platform), h)
		must(t, err)
		var cards [][]any
		for _, card := range choice.Cards {
			cards = append(cards, []any{card.Type, card.Routes})
		}
		equal(t, name, cards, want)
	}
}

func TestEveryLevelIsChosenOnItsOwnCPU(t *testing.T) {
	for _, platform := range matrix.Platforms() {
		for _, level := range matrix.Levels(platform) {
			choice, err := loader.Choose(wholeIndex(t, platform),
				&host.Description{Platform: platform, Glibc: "2.28", CPUFeatures: level.Features})
			must(t, err)
			equal(t, "level", choice.Level, level.Name)
		}
	}
}

func TestChooseRefuses(t *testing.T) {
	h := described(t, "laptop")
	index := wholeIndex(t, h.Platform)
	for want, option := range map[string]loader.Option{
		"hip: the host description holds no hip driver": loader.Only("rocm"),
		"one process holds only one":                    loader.Only("cuda13", "cuda12"),
		"no such bundle":                                loader.Only("metal"),
		`did you mean "vulkan"`:                         loader.Only("vulcan"),
		"avx512f":                                       loader.Level("AVX512"),
		"no level armv8.2_1":                            loader.Level("armv8.2_1"),
		"holds ggml 1.1.1, but ^0.24 is required":       loader.RequireVersion("^0.24"),
		"not a range":                                   loader.RequireVersion("newest"),
		"but 1234567 is required":                       loader.RequireCommit("1234567"),
		"too short":                                     loader.RequireCommit("bb"),
	} {
		_, err := loader.Choose(index, h, option)
		testkit.WantError(t, err, want)
	}
	choice, err := loader.Choose(index, h, loader.RequireVersion(">=0.24, <2"), loader.RequireCommit("BB877C0"))
	must(t, err)
	equal(t, "download", choice.Download, int64(504e6))

	h.Drivers = nil
	_, err = loader.Choose(index, h, loader.RequireGPU())
	var unusable *loader.UnusableError
	if !errors.As(err, &unusable) || len(unusable.Rejected) != len(index.Bundles)-1 {
		t.Fatalf("the error does not list every reason: %v", err)
	}
	h.Glibc = "2.17"
	_, err = loader.Choose(index, h)
	testkit.WantError(t, err, "needs glibc 2.27", "has 2.17")
	h.Platform = matrix.LinuxMuslX64
	_, err = loader.Choose(index, h)
	testkit.WantError(t, err, "for linux-x64, not for linux-musl-x64")
}

func TestUnknownRequirementsAndForeignABIsAreRejected(t *testing.T) {
	h := described(t, "laptop")
	index := wholeIndex(t, h.Platform)
	for i, bundle := range index.Bundles {
		switch bundle.Backend {
		case matrix.CUDA13:
			index.Bundles[i].Requires = append(index.Bundles[i].Requires, bundles.Requirement{Type: "quantum"})
		case matrix.CUDA12:
			index.Bundles[i].ABI.Compiler = "msvc"
		}
	}
	choice, err := loader.Choose(index, h)
	must(t, err)
	wantRejection(t, choice.Rejected, matrix.CUDA13, loader.ReasonUnknownRequirement, "quantum")
	wantRejection(t, choice.Rejected, matrix.CUDA12, loader.ReasonABIMismatch, "msvc")
}
