package wheel_test

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/wheel"
)

const linuxTag = "-1.1.1-py3-none-manylinux_2_17_x86_64.whl"

func pack(t *testing.T, dir string, metadata wheel.Metadata) (out string, artifacts []publish.Artifact) {
	t.Helper()
	out = t.TempDir()
	artifacts, err := wheel.Pack(t.Context(), standin.Open(t, dir, publish.Options{}), out, metadata)
	if err != nil {
		t.Fatal(err)
	}
	return out, artifacts
}

// read returns a wheel's files, less its RECORD, which it checks.
func read(t *testing.T, path ...string) map[string]string {
	t.Helper()
	archive, err := zip.OpenReader(filepath.Join(path...))
	testlibs.Must(t, err)
	defer archive.Close()
	files := map[string]string{}
	record := ""
	for _, file := range archive.File {
		data, err := fs.ReadFile(archive, file.Name)
		testlibs.Must(t, err)
		if !file.Mode().IsRegular() || file.Flags&8 != 0 {
			t.Errorf("%s is a link, or has the data descriptor that PyPI refuses", file.Name)
		}
		if strings.HasSuffix(file.Name, "/RECORD") {
			if want := record + file.Name + ",,\n"; string(data) != want {
				t.Errorf("RECORD is\n%s\nwant\n%s", data, want)
			}
			return files
		}
		sum := sha256.Sum256(data)
		files[file.Name] = string(data)
		record += fmt.Sprintf("%s,sha256=%s,%d\n",
			file.Name, base64.RawURLEncoding.EncodeToString(sum[:]), len(data))
	}
	t.Fatal("there is no RECORD")
	return nil
}

func wantLibraries(t *testing.T, files map[string]string, want string) {
	t.Helper()
	var names []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if _, inside, ok := strings.Cut(name, "_libs/lib/"); ok {
			names = append(names, inside)
		}
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("the wheel holds\n%s\nwant\n%s", got, want)
	}
}

func wantTexts(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in\n%s", want, text)
		}
	}
}

func TestEachBackendIsAnExtraWhereItExists(t *testing.T) {
	dir := standin.Release(t, standin.Spec{Backends: []matrix.Backend{matrix.Vulkan, matrix.OpenCL}, Runtime: 100})
	_, err := publish.Merge(
		t.Context(),
		dir,
		standin.Release(t,
			standin.Spec{Platforms: []matrix.Platform{matrix.WinX64}, Backends: []matrix.Backend{matrix.Vulkan}}),
	)
	testlibs.Must(t, err)
	metadata := wheel.Metadata{
		Name:        "My.App",
		Authors:     "R&D\nRequires-Dist: evil",
		Description: "ü\n\nName: prose",
		Repository:  "https://example.com/app",
	}
	out, first := pack(t, dir, metadata)
	if _, again := pack(t, dir, metadata); len(first) != 5 || !reflect.DeepEqual(first, again) {
		t.Errorf("two packs gave\n%v\n%v", first, again)
	}
	linux := read(t, out, "my_app"+linuxTag)
	windows := read(t, out, "my_app-1.1.1-py3-none-win_amd64.whl")
	// Both runtimes have the licence.
	wantLibraries(t, linux,
		"libggml-base.so.1 libggml-cpu-x64.so libggml.so libggml.so.1 licenses/ggml/LICENSE licenses/vendor/EULA")
	wantLibraries(t, read(t, out, "my_app_vulkan"+linuxTag), "kernels/vulkan/all.dat libggml-vulkan.so")
	const name = "my_app-1.1.1.dist-info/METADATA"
	if linux[name] != windows[name] {
		t.Errorf("the platforms' metadata differ:\n%s\n%s", linux[name], windows[name])
	}
	wantTexts(
		t,
		linux[name],
		"Author: R&D Requires-Dist: evil\n",
		"Project-URL: Repository, https://example.com/app\n",
		"\n\nü\n\nName: prose",
		`Requires-Dist: my-app-vulkan==1.1.1; extra == "vulkan"`,
		`Requires-Dist: my-app-opencl==1.1.1; (sys_platform == "linux" and platform_machine == "x86_64") and extra == "opencl"`,
	)

	site := t.TempDir()
	testlibs.Command(t, testkit.Need(t, "pip3"), "install", "-q", "--no-index", "--find-links", out, "--target",
		site, "my.app[vulkan]")
	python := func(args ...string) testkit.Result {
		cmd := exec.CommandContext(t.Context(), "python3", append([]string{"-m", "my_app_libs"}, args...)...)
		cmd.Dir = site
		return testkit.Exec(t, cmd)
	}
	folder := strings.TrimSpace(python().Want(t, 0).Stdout)
	if modules, _ := filepath.Glob(
		filepath.Join(folder, "libggml-[vo]*"),
	); !slices.Equal(
		modules,
		[]string{filepath.Join(site, "my_app_libs/lib/libggml-vulkan.so")},
	) {
		t.Errorf("pip installed %q", modules)
	}
	python("--plan").Want(t, 1, "built without `chooser: true`")
}

func TestAVendorsWheelsReplaceItsFiles(t *testing.T) {
	build := func(chooser bool) string {
		spec := standin.Spec{Backends: []matrix.Backend{matrix.CUDA12, matrix.CUDA13}, Chooser: chooser}
		dir := standin.Release(t, spec)
		for backend, from := range map[matrix.Backend]bundles.Component{
			matrix.CUDA13: {Name: "cuda-cudart", Version: "13.0.96", PURL: "pkg:conda/cuda-cudart@13.0.96"},
			// Nothing says that a wheel of this version exists.
			matrix.CUDA12: {Name: "cuda-cudart", Version: "12.4.1-1"},
		} {
			name := "libcudart.so." + from.Version[:2]
			standin.Add(
				t,
				dir,
				spec,
				standin.Stage(
					t,
					bundles.Part{
						Kind:       bundles.KindRuntime,
						Platform:   matrix.LinuxX64,
						Backend:    backend,
						Components: []bundles.Component{from},
					},
					release.Input{
						Path:   name,
						Role:   bundles.RoleLibrary,
						Source: testlibs.Linux.Library(t, filepath.Join(t.TempDir(), name), "", "-nostdlib"),
					},
					release.Input{
						Path: "licenses/cuda-cudart/LICENSE",
						Role: bundles.RoleLicense,
						Data: []byte("NVIDIA's terms"),
					},
				),
			)
		}
		return dir
	}
	const copied, needs = "cuda13/libcudart.so.13 cuda13/libggml-cuda.so cuda13/licenses/cuda-cudart/LICENSE", "ggml_cuda13-1.1.1.dist-info/METADATA"
	dir := build(true)
	for how, want := range map[wheel.VendorRuntime]string{"": "==13.0.96\n", wheel.Compatible: ">=13.0.96,<14\n"} {
		out, _ := pack(t, dir, wheel.Metadata{VendorRuntime: how})
		files := read(t, out, "ggml_cuda13"+linuxTag)
		wantLibraries(t, files, "cuda13/libggml-cuda.so")
		wantTexts(t, files[needs], "Requires-Dist: ggml==1.1.1\nRequires-Dist: nvidia-cuda-runtime"+want)
		wantTexts(t, read(t, out, "ggml"+linuxTag)["ggml_libs/lib/ggmlpack-options.json"], `"../../nvidia/cu13/lib"`)
		wantLibraries(t, read(t, out, "ggml_cuda12"+linuxTag), strings.ReplaceAll(copied, "13", "12"))
	}
	for dir, how := range map[string]wheel.VendorRuntime{dir: wheel.Copy, build(false): wheel.Exact} {
		out, _ := pack(t, dir, wheel.Metadata{VendorRuntime: how})
		files := read(t, out, "ggml_cuda13"+linuxTag)
		wantLibraries(t, files, copied)
		if strings.Contains(files[needs], "nvidia") {
			t.Errorf("a wheel with the runtime depends on it too:\n%s", files[needs])
		}
	}
}

func TestABackendBringsItsOwnCore(t *testing.T) {
	windows := []matrix.Platform{matrix.WinX64}
	dir := standin.Release(t, standin.Spec{Platforms: windows, Chooser: true})
	_, err := publish.Merge(
		t.Context(),
		dir,
		standin.Release(t,
			standin.Spec{Platforms: windows, Backends: []matrix.Backend{matrix.HIP}, Compiler: "msvc", Chooser: true}),
	)
	testlibs.Must(t, err)
	out, _ := pack(t, dir, wheel.Metadata{})
	const tag = "-1.1.1-py3-none-win_amd64.whl"
	hip := read(t, out, "ggml_hip"+tag)
	wantLibraries(t, hip, "msvc/ggml-hip.dll")
	wantTexts(t, hip["ggml_hip-1.1.1.dist-info/METADATA"], "Requires-Dist: ggml-cpu-msvc==1.1.1\n")
	wantLibraries(
		t,
		read(t, out, "ggml_cpu_msvc"+tag),
		"msvc/ggml-base.dll msvc/ggml-cpu-x64.dll msvc/ggml.dll msvc/ggmlpack-chooser.exe msvc/ggmlpack.json msvc/licenses/ggml/LICENSE",
	)
	wantTexts(t, read(t, out, "ggml"+tag)["ggml_libs/cores.json"], `{"":"ggml.dll","msvc":"msvc/ggml.dll"}`)
	testkit.Ggmlpack(
		t,
		"audit",
		filepath.Join(out, "ggml"+tag),
	).Want(t, 0, "win-x64/hip is in the index and is not installed",
		"0 warnings")
}

func TestTheAuditTellsALostModuleFromAnAbsentWheel(t *testing.T) {
	out, _ := pack(
		t,
		standin.Release(t, standin.Spec{Backends: []matrix.Backend{matrix.Vulkan}, Runtime: 100, Chooser: true}),
		wheel.Metadata{},
	)
	site := testkit.Write(t, t.TempDir(), read(t, out, "ggml"+linuxTag))
	testkit.Ggmlpack(t, "audit", site).Want(t, 0, "linux-x64/vulkan is in the index and is not installed")
	vulkan := read(t, out, "ggml_vulkan"+linuxTag)
	delete(vulkan, "ggml_libs/lib/libggml-vulkan.so")
	testkit.Ggmlpack(
		t,
		"audit",
		testkit.Write(t, site, vulkan),
	).Want(t, 1,
		"libggml-vulkan.so is in the index, but not in the folder")
}

func TestPackRefuses(t *testing.T) {
	dir := standin.Release(t, standin.Spec{})
	out, _ := pack(t, dir, wheel.Metadata{})
	again := func(options publish.Options, metadata wheel.Metadata) error {
		_, err := wheel.Pack(t.Context(), standin.Open(t, dir, options), out, metadata)
		return err
	}
	testlibs.Must(t, again(publish.Options{}, wheel.Metadata{}))
	testkit.WantError(t, again(publish.Options{}, wheel.Metadata{Name: "../x"}), "cannot name a wheel")
	testkit.WantError(t, again(publish.Options{MaxSize: 1000}, wheel.Metadata{}), "over the limit")
	testkit.Write(t, out, map[string]string{"ggml" + linuxTag: "someone else's"})
	err := again(publish.Options{}, wheel.Metadata{})
	if kept, _ := os.ReadFile(
		filepath.Join(out, "ggml"+linuxTag),
	); !errors.Is(err, publish.ErrTaken) ||
		string(kept) != "someone else's" {
		t.Errorf("another's file gave %v", err)
	}
}
