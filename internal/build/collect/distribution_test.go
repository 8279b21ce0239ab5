package collect_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// AMD's packages install under /opt and depend on the distribution's libnuma and libdrm.
func TestLibrariesThatAnSDKLeavesToTheDistribution(t *testing.T) {
	testkit.OnLinuxX64(t)
	sdk := t.TempDir()
	distribution := t.TempDir()
	compile := func(dir, name string, imports ...string) string {
		flags := append([]string{"-shared", "-fPIC", "-Wl,--no-as-needed,-soname," + name}, imports...)
		return testkit.Compile(t, "gcc", filepath.Join(dir, name), "int value;", flags...)
	}
	compile(sdk, "libhsa-runtime64.so.1", compile(distribution, "libnuma.so.1"), compile(distribution, "libdrm.so.2"))
	compile(distribution, "libhipblas.so.2")
	request := collect.Request{
		Platform: matrix.LinuxX64,
		SDK:      []string{sdk},
		Importer: "libggml-hip.so",
		Imports:  []string{"libhsa-runtime64.so.1"},
	}
	_, err := collect.Gather(request)
	testkit.WantError(t, err, "libnuma.so.1")

	request.Distribution = []string{distribution}
	gathered, err := collect.Gather(request)
	if err != nil {
		t.Fatal(err)
	}
	var libraries []string
	for _, file := range gathered.Files {
		if file.Role == bundles.RoleLibrary {
			libraries = append(libraries, file.Path)
		}
	}
	if want := []string{"libnuma.so.1", "libhsa-runtime64.so.1"}; !slices.Equal(libraries, want) {
		t.Errorf("gathered %q, want %q", libraries, want)
	}

	// A vendor's own library never comes from outside its SDK.
	request.Imports = []string{"libhipblas.so.2"}
	_, err = collect.Gather(request)
	testkit.WantError(t, err, "libhipblas.so.2")
}
