package audit_test

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/published"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

// These tests download about 1.5 GB of real packages, once, through the registries' own clients.

const (
	intelWheels  = "intel-sycl-rt==2025.3.2 intel-cmplr-lib-rt==2025.3.2 intel-cmplr-lib-ur==2025.3.2 tcmlib==1.6.0 umf==1.2.0"
	nvidiaWheels = "nvidia-cublas==13.11.0.59 nvidia-cuda-runtime==13.5.76"
	mklWheels    = "onemkl-sycl-blas==2025.3.1 mkl==2025.3.1 tbb==2022.3.1"
	manylinux    = "manylinux_2_28_x86_64 manylinux_2_17_x86_64 manylinux1_x86_64"
)

func wheels(t testing.TB, platforms, specs string) []string {
	var files []string
	for spec := range strings.FieldsSeq(specs) {
		files = append(files, published.Wheel(t, platforms, spec))
	}
	return files
}

func conda(t testing.TB, spec string) string { return published.Conda(t, "linux-64", spec) }

func TestRealVendorPackagesAgreeWithOtherTools(t *testing.T) {
	testkit.Full(t)
	packages := slices.Concat(
		[]string{conda(t, "llama.cpp=7700=cuda130_he6c2680_0")},
		wheels(t, manylinux,
			nvidiaWheels+" "+intelWheels+" "+mklWheels),
		wheels(t, "win_amd64", nvidiaWheels+" "+intelWheels),
	)
	binaries := 0
	errors := map[string]int{}
	for _, file := range packages {
		t.Run(filepath.Base(file), func(t *testing.T) {
			report := run(t, file)
			dir := published.Unpack(t, file, t.TempDir())
			for _, group := range report.Groups {
				for _, binary := range group.Binaries {
					binaries++
					compareImports(t, group.Platform, join(dir, binary.Path), binary)
				}
			}
			for _, finding := range report.Findings {
				if finding.Severity == audit.Error {
					errors[finding.Rule]++
					confirm(t, dir, finding)
				}
			}
		})
	}
	t.Logf("%d packages, %d binaries; errors confirmed: %v", len(packages), binaries, errors)
}

func TestRealGPUTargetsAgreeWithCuobjdump(t *testing.T) {
	testkit.Full(t)
	llama := conda(t, "llama.cpp=7700=cuda130_he6c2680_0")
	dir := published.Unpack(t, conda(t, "cuda-cuobjdump=13.2.51"), published.Unpack(t, llama, t.TempDir()))
	listing := testlibs.Command(t, join(dir, "bin", "cuobjdump"), "-lelf", "-lptx", join(dir, "lib", "libggml-cuda.so"))
	names := captures(`\.(sm_\w+)\.cubin`, listing)
	for _, number := range captures(`\.sm_(\w+)\.ptx`, listing) {
		names = append(names, "compute_"+number)
	}
	// With NVIDIA's wheels as companions, the vendor's libraries are no longer missing.
	report := run(t, llama, audit.With(wheels(t, manylinux, nvidiaWheels)...), audit.Baseline("ubuntu-24.04"))
	says(t, want(t, report), "a GPU for "+strings.Join(names, " ")+";")
}

// pythonTools returns a folder with auditwheel, delvewheel and what they import.
func pythonTools(t testing.TB) string {
	return filepath.Dir(published.Fetched(t, "wheel tools 1", ".done", func(dir string) {
		testlibs.Command(t, "pip", "install", "-q", "--target", dir, "auditwheel==6.8.2", "delvewheel==1.13.2")
	}))
}

func python(t *testing.T, args ...string) string {
	return testlibs.Command(
		t, "env", append([]string{"PYTHONPATH=" + pythonTools(t), testkit.Need(t, "python3")}, args...)...,
	)
}

func TestRealWheelsAgreeWithAuditwheel(t *testing.T) {
	testkit.Full(t)
	// auditwheel takes minutes over the larger wheels.
	for _, wheel := range wheels(t, manylinux, "nvidia-cuda-runtime==13.5.76 intel-cmplr-lib-ur==2025.3.2 tcmlib==1.6.0 umf==1.2.0") {
		var theirs struct {
			External map[string]any `json:"external_libs"`
		}
		// Left to itself, it takes libraries from this machine, and adds what those need.
		must(
			t,
			json.Unmarshal([]byte(python(t, "-m", "auditwheel", "show", "--json", "--ldpaths", t.TempDir(), wheel)), &theirs),
		)
		ours := map[string]bool{}
		for _, binary := range run(t, wheel).Groups[0].Binaries {
			for _, imported := range binary.Imports {
				// manylinux assumes these two.
				if (imported.From == "missing" || imported.From == "host" || imported.From == "dependency") &&
					imported.Name != "libstdc++.so.6" &&
					imported.Name != "libz.so.1" {
					ours[imported.Name] = true
				}
			}
		}
		got := slices.Sorted(maps.Keys(ours))
		want := slices.Sorted(maps.Keys(theirs.External))
		t.Log(filepath.Base(wheel), got)
		if !slices.Equal(got, want) {
			t.Errorf("auditwheel names %q", want)
		}
	}
}

// `delvewheel show` passes over the folder that Intel's wheels use, so each DLL is put to `delvewheel needed`.
func TestRealWheelsAgreeWithDelvewheel(t *testing.T) {
	testkit.Full(t)
	for _, wheel := range wheels(t, "win_amd64", "nvidia-cuda-runtime==13.5.76 intel-cmplr-lib-ur==2025.3.2 tcmlib==1.6.0 umf==1.2.0") {
		dir := published.Unpack(t, wheel, t.TempDir())
		for _, binary := range run(t, wheel).Groups[0].Binaries {
			got := slices.Sorted(slices.Values(importsByAudit(binary)))
			want := slices.Sorted(strings.FieldsSeq(python(t, "-m", "delvewheel", "needed", join(dir, binary.Path))))
			if len(got) == 0 || !slices.Equal(got, want) {
				t.Errorf("%s imports %q, and by delvewheel %q", binary.Path, got, want)
			}
		}
	}
}
