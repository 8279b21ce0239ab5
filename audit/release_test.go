package audit_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// small is a release with a cpu and a cuda13 bundle, whose requirements are read from its files.
type small struct {
	dir   string
	index *bundles.Index
}

type smallOptions struct {
	coreSource string
	coreFlags  []string
	targets    []string
	noLicense  bool
}

func newSmall(t *testing.T, target testlibs.Target, o smallOptions) small {
	work := t.TempDir()
	dir := t.TempDir()
	if o.targets == nil {
		o.targets = []string{"sm_86", "sm_120a", "compute_75"}
	}
	base := target.Library(t, join(work, target.Name("ggml-base")),
		provider+`const char *ggml_version(void) { return "1.1.1"; }`+o.coreSource, o.coreFlags...)
	level := target.Library(t, join(work, target.Name("ggml-cpu-haswell")), module+kernel, base, "-O3", "-mavx2")
	driver := target.Library(t, join(work, either(target, "libcuda.so.1", "nvcuda.dll")),
		"int cuInit(void) { return 0; }")
	cudart := target.Bare(t, join(work, either(target, "libcudart.so.13", "cudart64_13.dll")),
		"int cudaFree(void) { return 0; }")
	cuda := target.Library(
		t,
		join(work, target.Name("ggml-cuda")),
		module+"int cuInit(), cudaFree(); int f(void) { return cuInit() + cudaFree(); }"+
			testlibs.Embed(target, ".nv_fatbin", testlibs.Fatbin(o.targets...)),
		base,
		cudart,
		driver,
	)

	stage := func(part bundles.Part, role bundles.Role, path string, more ...release.Input) release.Staged {
		requires, err := needs.Of(target.Platform, []string{path})
		must(t, err)
		part.Platform = target.Platform
		part.ABI.Compiler = "gnu"
		part.Requires = append(part.Requires, requires...)
		staged, err := release.Stage(work, part,
			append(more, release.Input{Path: filepath.Base(path), Role: role, Source: path}))
		must(t, err)
		return staged
	}
	license := []release.Input{{Path: "licenses/cuda/EULA", Role: bundles.RoleLicense, Data: []byte("terms")}}
	if o.noLicense {
		license = nil
	}
	haswell := bundles.Requirement{Type: bundles.RequireCPUFeatures, Names: []string{"avx", "avx2", "sse4.2"}}
	made, err := release.Add(
		t.Context(),
		dir,
		bundles.Index{Name: "small", Version: "1", GGML: bundles.Source{Version: "1.1.1"}},
		[]release.Staged{
			stage(bundles.Part{Kind: bundles.KindCore}, bundles.RoleLibrary, base),
			stage(bundles.Part{Kind: bundles.KindLevel, Level: "haswell", Requires: []bundles.Requirement{haswell}},
				bundles.RoleModule, level),
			stage(bundles.Part{Kind: bundles.KindBackend, Backend: matrix.CUDA13}, bundles.RoleModule, cuda),
			stage(bundles.Part{Kind: bundles.KindRuntime, Backend: matrix.CUDA13}, bundles.RoleLibrary, cudart, license...),
		},
	)
	must(t, err)
	return small{dir, made.Index}
}

// judged audits the release after change has had its way with a copy of the index.
func (s small) judged(t *testing.T, change func(*bundles.Index), opts ...audit.Option) *audit.Report {
	t.Helper()
	data, err := s.index.Marshal()
	must(t, err)
	index, err := bundles.Parse(data)
	must(t, err)
	change(index)
	var opened []string
	report, err := audit.Parts(t.Context(), index, func(part bundles.Part) (io.ReadCloser, error) {
		if slices.Contains(opened, part.ID) {
			t.Errorf("%s is read twice", part.ID)
		}
		opened = append(opened, part.ID)
		return os.Open(join(s.dir, part.Archive.Name))
	}, opts...)
	must(t, err)
	return report
}

func stated(index *bundles.Index, bundle int, kind bundles.RequirementType) *bundles.Requirement {
	list := index.Bundles[bundle].Requires
	return &list[slices.IndexFunc(list, func(r bundles.Requirement) bool { return r.Type == kind })]
}

const cpuBundle, cudaBundle = 0, 1

func TestAnIndexIsCheckedAgainstItsBinaries(t *testing.T) {
	on(t, elfAndPE, func(t *testing.T, target testlibs.Target, _ string) {
		s := newSmall(t, target, smallOptions{})
		says(t, clean(t, s.dir), "sm_86 sm_120a compute_75")
		clean(t, stored(t, testlibs.Zip(t, testlibs.Entries(t, s.dir, "dist/")...)))

		report := s.judged(t, func(x *bundles.Index) { stated(x, cudaBundle, bundles.RequireHostLibraries).Names = nil })
		want(t, report, "error index-mismatch "+either(target, "libcuda.so.1", "nvcuda.dll"))
		if report.ErrFor(s.index.Bundles[cpuBundle]) != nil || report.ErrFor(s.index.Bundles[cudaBundle]) == nil {
			t.Errorf("the finding touches %v", report.Findings[0].Bundles)
		}
		want(
			t,
			s.judged(
				t,
				func(x *bundles.Index) { stated(x, cudaBundle, bundles.RequireGPUTargets).Targets[0].Name = "sm_89" },
			),
			"error gpu-target sm_89",
			"warning gpu-target sm_86",
		)
		want(t, s.judged(t, func(x *bundles.Index) { x.Parts[1].Requires[0].Names = []string{"avx"} }),
			"error cpu-level avx2")
		want(t, s.judged(t, func(x *bundles.Index) { x.GGML.Version = "0.27.0" }), "error mixed-ggml 1.1.1")
		want(
			t,
			s.judged(t, func(x *bundles.Index) { x.Parts[1].ABI.Defines = map[string]string{"GGML_MAX_NAME": "128"} }),
			"error index-mismatch "+s.index.Parts[1].ID,
		)

		dropRuntime := func(x *bundles.Index) { x.Bundles[cudaBundle].Parts = slices.Delete(x.Bundles[cudaBundle].Parts, 2, 3) }
		missing := "error missing-library " + either(target, "libcudart.so.13", "cudart64_13.dll")
		testkit.WantError(t, want(t, s.judged(t, dropRuntime), missing).Err(), "1 error", "the CUDA runtime")
		want(
			t,
			s.judged(t, dropRuntime,
				audit.Policy(policy(t, "accept: {rule: missing-library, bundle: '*/cuda*', reason: r}"))),
		)
		want(
			t,
			s.judged(t, dropRuntime, audit.Policy(policy(t, "accept: {rule: missing-library, bundle: '*/cpu', reason: r}"))),
			missing,
		)

		backend := s.index.Parts[3]
		testlibs.Write(t, join(s.dir, backend.Archive.Name), []byte("damaged"))
		says(t, want(t, run(t, s.dir), "error unreadable-file "+backend.ID), "were not judged",
			string(target.Platform)+"/cpu")
		must(t, os.Remove(join(s.dir, backend.Archive.Name)))
		want(t, run(t, s.dir), "error unreadable-file "+backend.ID)
	})
}

func TestAReleaseMayStateANewerGlibcButNotUnderstateIt(t *testing.T) {
	t.Parallel()
	s := newSmall(t, linux, smallOptions{coreSource: newGlibc})
	clean(t, s.dir)
	want(t, s.judged(t, func(x *bundles.Index) { stated(x, cpuBundle, bundles.RequireGlibc).Min = "2.38" }))
	says(
		t,
		want(t, s.judged(t, func(x *bundles.Index) { stated(x, cpuBundle, bundles.RequireGlibc).Min = "2.31" }),
			"error glibc-floor GLIBC_2.36"),
		"the index states 2.31",
	)
	report := want(t, run(t, s.dir, audit.Baseline("2.28")), "error glibc-floor GLIBC_2.36")
	if len(report.Findings) != 1 || len(report.Findings[0].Bundles) != 2 {
		t.Fatalf("a shared part's finding is not one with both bundles: %+v", report.Findings)
	}
}

func TestAReleaseNeedsItsVendorsLicence(t *testing.T) {
	t.Parallel()
	want(t, run(t, newSmall(t, linux, smallOptions{noLicense: true}).dir), "error missing-license the CUDA runtime")
}

func TestAnInstalledFolderIsHeldToItsIndex(t *testing.T) {
	t.Parallel()
	s := newSmall(t, linux, smallOptions{coreSource: newGlibc})
	dir := t.TempDir()
	layout, err := unpack.NewLayout(s.index, s.index.Bundles, nil)
	must(t, err)
	for _, part := range layout.Parts {
		archive, err := os.Open(join(s.dir, part.Archive.Name))
		must(t, err, layout.Extract(dir, part, archive), archive.Close())
	}
	data, err := layout.Index.Marshal()
	must(t, err)
	testlibs.Write(t, join(dir, bundles.InstalledFile), data)
	clean(t, dir)
	clean(t, stored(t, tarOf(t, dir, "small-1/")))
	want(t, without(t, dir, "libcudart.so.13"), "error missing-library libcudart.so.13",
		"error index-mismatch libcudart.so.13")
	linux.Library(t, join(dir, "libggml-base.so"), provider)
	want(t, run(t, dir), "error index-mismatch libggml-base.so")
}

func diff(t *testing.T, before, after string) *audit.Report {
	t.Helper()
	report, err := audit.Diff(t.Context(), before, after)
	must(t, err)
	return report
}

func TestDiffOfReleases(t *testing.T) {
	t.Parallel()
	before := newSmall(t, linux, smallOptions{})
	after := newSmall(t, linux,
		smallOptions{coreSource: newGlibc, targets: []string{"sm_120a", "compute_75"}, noLicense: true})
	want(t, diff(t, before.dir, before.dir))
	want(t, diff(t, after.dir, before.dir))
	says(
		t,
		want(t, diff(t, before.dir, after.dir), "error file-lost EULA", "error floor-raised glibc",
			"error gpu-target-dropped sm_86"),
		"glibc 2.36",
	)

	after.index.Bundles = after.index.Bundles[:1]
	data, err := after.index.Marshal()
	must(t, err)
	testlibs.Write(t, join(after.dir, bundles.IndexFile), data)
	want(t, diff(t, before.dir, after.dir), "error bundle-lost linux-x64/cuda13", "error floor-raised glibc")
}

func TestDiffOfForeignArchivesSeesThroughVersions(t *testing.T) {
	t.Parallel()
	before := t.TempDir()
	after := t.TempDir()
	linux.Library(t, join(before, "libggml-base.so.0.9.4"), provider)
	linux.Library(t, join(before, "libggml-cpu-x64.so"), provider)
	linux.Library(t, join(after, "libggml-base.so.0.9.5"), provider)
	level := linux.Library(t, join(after, "libggml-cpu-x64.so"), provider)
	compare := func() *audit.Report {
		return diff(t, stored(t, tarOf(t, before, "app-b100/")), stored(t, tarOf(t, after, "app-b101/")))
	}
	want(t, compare())
	must(t, os.Remove(level))
	linux.Library(t, join(after, "libggml-base.so.0.9.5"), kernel, "-O3", "-mavx")
	want(t, compare(), "error file-lost libggml-cpu-x64.so", "error floor-raised avx")
}

func TestJetsonAndDesktopCodeAreToldApart(t *testing.T) {
	on(t, elfAndPE, func(t *testing.T, target testlibs.Target, _ string) {
		unchanged := func(*bundles.Index) {}
		want(t, newSmall(t, target, smallOptions{targets: []string{"sm_87"}}).judged(t, unchanged),
			"error gpu-target sm_87")
		want(t, newSmall(t, target, smallOptions{targets: []string{"sm_87", "sm_89"}}).judged(t, unchanged),
			"warning gpu-target sm_87")
		want(
			t,
			newSmall(t, target, smallOptions{targets: []string{"sm_89"}}).judged(
				t,
				func(x *bundles.Index) { x.Parts[3].Variant = "jetson" },
			),
			"error gpu-target jetson",
		)
	})
}

func TestBothCoresNeedTheProject(t *testing.T) {
	on(t, elfAndPE, func(t *testing.T, target testlibs.Target, _ string) {
		want(t, newSmall(t, target, smallOptions{}).judged(t, func(x *bundles.Index) {
			x.Parts = append(x.Parts,
				bundles.Part{ID: "project", Kind: bundles.KindProject, Platform: target.Platform, Core: "msvc"})
		}), "error index-mismatch "+string(target.Platform)+"/core")
	})
}
