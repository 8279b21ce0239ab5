package loader_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const (
	cublasPart     = "linux-x64/cuda13/cublas"
	workingCuBLAS  = "int cublas_standin;"
	crashingCuBLAS = "#include <stdlib.h>\n__attribute__((constructor)) static void crash(void) { abort(); }"
)

// withOnDemandCuBLAS makes a release of another's CPU parts and a cuda13 bundle, whose code for Turing needs cuBLAS.
func (k kit) withOnDemandCuBLAS(t testing.TB, from, number, cublasSource string) string {
	t.Helper()
	base, err := release.Open(from)
	must(t, err)
	var staged []release.Staged
	for _, part := range base.Index.Parts {
		if part.Backend == "" || part.ID == "linux-x64/cuda13/runtime" {
			staged = append(staged, base.Staged(part))
		}
	}
	scratch := t.TempDir()
	module := k.module(t, filepath.Join(scratch, "libggml-cuda.so"), "CUDA", "CUDA_STANDIN", "CUDA_VISIBLE_DEVICES",
		filepath.Join("testdata", "blas.c"))
	cublas := testkit.Compile(t, "gcc", filepath.Join(scratch, "libcublas.so.13"), cublasSource,
		"-shared", "-fPIC", "-s", "-Wl,-soname,libcublas.so.13")
	own := bundles.Part{Kind: bundles.KindBackend, Platform: matrix.LinuxX64, Backend: matrix.CUDA13}
	vendors := own
	own.Requires = []bundles.Requirement{cudaDriver("13.0"), gpuTargets("sm_75 sm_89 compute_90")}
	vendors.Kind = bundles.KindRuntime
	vendors.OnDemand = &bundles.OnDemand{Name: "cublas", Targets: gpuTargets("sm_89 compute_90").Targets}
	staged = append(staged,
		standin.Stage(t, own, release.Input{Path: "libggml-cuda.so", Role: bundles.RoleModule, Source: module}),
		standin.Stage(t, vendors, release.Input{Path: "libcublas.so.13", Role: bundles.RoleLibrary, Source: cublas}))
	head := *base.Index
	head.Version = number
	dir := t.TempDir()
	_, err = release.Add(context.Background(), dir, head, staged)
	must(t, err)
	return dir
}

func onDemandSite(t *testing.T, cards, cublasSource string) (machine, site) {
	t.Helper()
	m := newMachine(t, cards, "")
	s := newSite(t)
	s.publish(m.withOnDemandCuBLAS(t, m.gpuRelease(), "1", cublasSource))
	return m, s
}

// startsWith starts from the site, and checks the BLAS that CUDA uses.
func (s site) startsWith(version, blas string, flags ...string) report {
	s.t.Helper()
	r, _ := s.start(version, matrix.CUDA13, flags...)
	equal(s.t, "BLAS", r.Devices[0].BLAS, blas)
	return r
}

func TestCuBLASComesWithAnUpdate(t *testing.T) {
	m, s := onDemandSite(t, ada, workingCuBLAS)
	testkit.Ggmlpack(t, "pick", s.URL).Want(t, 0, cublasPart, "which an update fetches")
	first := s.startsWith("1", "built-in")
	s.startsWith("1", "built-in")
	equal(t, "requests for cuBLAS", s.count("cublas"), 0)
	equal(t, "left for later", first.Later[0].ID, cublasPart)
	equal(t, "the plan's BLAS", run(t, 0, "plan", s.URL).Devices[0].BLAS, "built-in")

	offer, err := loader.CheckUpdate(t.Context(), s.source())
	must(t, err)
	equal(t, "the update's download", offer.Download, first.Later[0].Size)
	testkit.Ggmlpack(t, "update", s.URL).Want(t, 0, "that this machine lacked")
	equal(t, "left for later", s.startsWith("1", "cublas", "--offline").Later, "[]")
	testkit.Ggmlpack(t, "plan", s.URL).Want(t, 0, "cublas, for cuda13", "libcublas.so.13")

	s.publish(m.withOnDemandCuBLAS(t, m.gpuRelease(), "2", workingCuBLAS))
	s.startsWith("2", "cublas")
	equal(t, "requests for cuBLAS", s.count("cublas"), 1)

	// A start does not wait for another build of cuBLAS either.
	s.publish(m.withOnDemandCuBLAS(t, m.gpuRelease(), "3", "int another_build;"))
	s.startsWith("3", "built-in")
	testkit.Ggmlpack(t, "update", s.URL).Want(t, 0)
	s.startsWith("3", "cublas")
}

func TestAnUpdateCountsNoCuBLASForABackendThatFails(t *testing.T) {
	_, s := onDemandSite(t, ada, workingCuBLAS)
	t.Setenv("GGML_STANDIN_FAULT_CUDA", "abort")
	expected, err := loader.CheckUpdate(t.Context(), s.source())
	must(t, err)
	done, err := loader.Update(t.Context(), s.source())
	must(t, err)
	equal(t, "requests for cuBLAS", s.count("cublas"), 0)
	if done.Download == 0 || done.Download >= expected.Download {
		t.Errorf("the update reports %d bytes, and %d were expected with cuBLAS", done.Download, expected.Download)
	}
}

func TestOldCardsGetCuBLASAtOnce(t *testing.T) {
	for name, cards := range map[string]string{"alone": turing, "beside a new one": ada + ";" + turing} {
		t.Run(name, func(t *testing.T) {
			_, s := onDemandSite(t, cards, workingCuBLAS)
			equal(t, "left for later", run(t, 0, "pick", s.URL).Later, "[]")
			s.startsWith("1", "cublas")
		})
	}
}

func TestAnOldCardIsLeftOutWithoutCuBLAS(t *testing.T) {
	_, s := onDemandSite(t, ada+";"+turing, workingCuBLAS)
	s.remove("*cublas*")
	for _, flags := range [][]string{nil, {"--no-runtime"}} {
		r := s.startsWith("1", "built-in", flags...)
		equal(t, "devices", descriptions(r.Devices), "[CUDA0=Ada]")
		wantText(t, r.Cards[1].Rejected[0].Message, "Turing (sm_75) needs cublas")
	}
}

func TestTroubleWithCuBLASLeavesCUDAWorking(t *testing.T) {
	t.Run("it does not arrive", func(t *testing.T) {
		_, s := onDemandSite(t, ada, workingCuBLAS)
		s.startsWith("1", "built-in")
		s.remove("*cublas*")
		testkit.Ggmlpack(t, "update", s.URL).Want(t, 1, cublasPart+" did not arrive", "stays in use without it")
		s.startsWith("1", "built-in", "--offline")
	})
	t.Run("it crashes", func(t *testing.T) {
		_, s := onDemandSite(t, ada, crashingCuBLAS)
		testkit.Ggmlpack(t, "update", s.URL).Want(t, 1, cublasPart+" failed its trial")
		wantText(t, s.startsWith("1", "built-in").Notices[0], cublasPart+" is not used")
	})
}

func TestAReleaseOnTheMachineUsesTheCuBLASThatItHolds(t *testing.T) {
	m := newMachine(t, ada, "")
	dist := m.withOnDemandCuBLAS(t, m.gpuRelease(), "1", workingCuBLAS)
	equal(t, "from the release", run(t, 0, "devices", dist).Devices[0].BLAS, "cublas")
	dir := filepath.Join(t.TempDir(), "app")
	testkit.Ggmlpack(t, "install", dist, dir).Want(t, 0)
	equal(t, "installed", run(t, 0, "devices", dir).Devices[0].BLAS, "cublas")
	must(t, os.Remove(filepath.Join(dir, "libcublas.so.13")))
	equal(t, "shipped without it", run(t, 0, "devices", dir).Devices[0].BLAS, "built-in")
}

func TestAProcessKeepsItsBLASThroughAnUpdate(t *testing.T) {
	if !isolated(t, func() { newMachine(t, ada, "") }) {
		return
	}
	k := getKit(t)
	s := newSite(t)
	s.publish(k.withOnDemandCuBLAS(t, k.gpuRelease(), "1", workingCuBLAS))
	for range 2 {
		rt, err := loader.Open(t.Context(), s.URL)
		must(t, err)
		equal(t, "device", []any{rt.Default().Name, rt.Default().BLAS}, "[CUDA0 built-in]")
		_, err = loader.Update(t.Context(), s.source())
		must(t, err)
	}
	equal(t, "requests for cuBLAS", s.count("cublas"), 1)
}

func TestTheCAPIFetchesCuBLASForTheNextStart(t *testing.T) {
	a := newApp(t, ada, "").reinstalled("--backend", "vulkan")
	s := newSite(t)
	s.publish(a.withOnDemandCuBLAS(t, a.release, "1", workingCuBLAS))
	options := fmt.Sprintf(`{"from": %q}`, s.URL)
	a.steps("open="+options, "plan").Want(t, 0, `"blas":"built-in"`)
	equal(t, "requests for cuBLAS", s.count("cublas"), 0)

	a.steps("update").Want(t, 0, `updated=2 an update needs a release to download from`)
	a.steps("cancel_update="+options).Want(t, 0, "updated=3 ")
	a.steps("open="+options, "update", "list").Want(t, 0, "updated=0 \nlist=CUDA0,CPU;")
	equal(t, "requests for the core", s.count("core"), 0)
	s.Close()
	a.steps("open="+options, "plan", "update").Want(t, 0, `"blas":"cublas"`, "updated=2 ")
}
