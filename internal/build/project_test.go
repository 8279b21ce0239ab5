//go:build linux && amd64

package build_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

const paintTargets = "project:\n  libraries: paint\n  programs: paint-cli\n  headers: include/*.h\n"

// newProject is a workshop whose source is a project that carries the tiny ggml.
func newProject(t *testing.T, configuration string) *workshop {
	t.Helper()
	w := newWorkshop(t)
	w.must(os.Rename(w.path("source"), w.path("ggml")))
	w.must(os.CopyFS(w.path("source"), os.DirFS("testdata/project")))
	w.must(os.Rename(w.path("ggml"), w.path("source/ggml")))
	w.write("ggmlpack.yaml", configuration)
	return w
}

func (w *workshop) run(args ...string) testkit.Result {
	w.Helper()
	return testkit.Exec(w, w.command(args...))
}

func (w *workshop) tool(name string, args ...string) testkit.Result {
	w.Helper()
	cmd := exec.CommandContext(w.Context(), testkit.Need(w, name), args...)
	cmd.Dir = w.dir
	cmd.Env = w.env
	return testkit.Exec(w, cmd)
}

func (w *workshop) git(args ...string) string {
	w.Helper()
	return strings.TrimSpace(
		w.tool(
			"git",
			append([]string{"-C", "source", "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).Want(
			w, 0,
		).Stdout,
	)
}

func (w *workshop) commitAll() string {
	w.Helper()
	w.git("init", "-q")
	w.git("add", "-A")
	w.git("commit", "-q", "--allow-empty", "-m", "work")
	return w.git("rev-parse", "HEAD")
}

// paintSays installs the release in app, and runs its program.
func (w *workshop) paintSays(texts ...string) {
	w.Helper()
	w.run("install", "dist", "app", "--backend", "cpu").Want(w, 0)
	testkit.Exec(w, exec.CommandContext(w.Context(), w.path("app/paint-cli"))).Want(w, 0, texts...)
}

func (w *workshop) wantFiles(id, want string) bundles.Part {
	w.Helper()
	part, _ := w.release("dist").Index.Part(id)
	var paths []string
	for _, file := range part.Files {
		paths = append(paths, file.Path)
	}
	if got := strings.Join(paths, " "); got != want {
		w.Errorf("%s holds %q, want %q", id, got, want)
	}
	return part
}

func TestAProjectKnowsItsCommitAndOnlyItIsBuiltForANewOne(t *testing.T) {
	w := newProject(t, paintTargets)
	first := w.commitAll()
	w.git("tag", "v2.4")
	w.build("linux-x64/cpu/x64").Want(t, 0, "paint.cpp 2.5.0 ("+first[:7]+") with ggml 9.0.0")
	w.paintSays("build=1 commit=" + first[:7] + " tag=v2.4 ")
	if index := w.release(
		"dist",
	).Index; index.Version != "2.5.0" ||
		index.Project != (bundles.Project{Name: "paint.cpp", Version: "2.5.0", Commit: first}) {
		t.Errorf("the release is %s of %+v", index.Version, index.Project)
	}

	w.run(
		"pick",
		"dist",
		"--project",
		"Paint.cpp",
		"--project-version",
		"^2.1",
		"--project-commit",
		first[:9],
	).Want(t, 0,
		"paint.cpp 2.5.0 ("+first[:7]+")")
	for flag, other := range map[string]string{"--project": "llama.cpp", "--project-version": "b6123", "--project-commit": "0123456"} {
		w.run("pick", "dist", flag, other).Want(t, 1, "holds paint.cpp 2.5.0", other)
		w.run("install", "dist", "app", "--all", flag, other).Want(t, 1, "is required")
	}

	second := w.commitAll()
	w.write("ggmlpack.yaml", "version: b{build}\n"+paintTargets+"  cmake: {PAINT_COLOUR: blue}\n")
	result := w.wantStatuses(0, "core=cached cpu/x64=cached project=built", "linux-x64/cpu/x64")
	if result.Version != "b2" {
		t.Errorf("the version is %s, want b2", result.Version)
	}
	w.paintSays("build=2 commit=" + second[:7] + " tag=v2.4-1-g" + second[:7] + " colour=blue")
	w.run("pack", "dist", "--format", "nuget").Want(t, 0, ".0.0.2.nupkg")
	w.run("pack", "dist").Want(t, 0)
	w.tool("cat", "dist/ggml-b2-linux-x64-cpu.cdx.json").Want(t, 0, `"name": "paint.cpp"`, second)

	w.write("source/README", "uncommitted")
	w.build("linux-x64/cpu/x64", "--version", "1.1.1.1").Want(t, 0)
	w.paintSays(second[:7] + "+ ")
	if index := w.release("dist").Index; index.Version != "1.1.1.1" || index.Project.Commit != "" {
		t.Errorf("a modified checkout gave %s of %+v", index.Version, index.Project)
	}
}

func TestMistakesInAProjectsKeysShowBeforeAnythingCompiles(t *testing.T) {
	w := newProject(t, "")
	for more, says := range map[string]string{
		"  data: fonts\n":                  `project.data has "fonts", which matches no file`,
		"  cmake: {GGML_OPENMP: OFF}\n":    "move it to the top-level cmake",
		"version: b{build}\n":              "needs the project's git history",
		"include: ui/dist\n":               `include has "ui/dist"`,
		"add: {../outside: ui}\n":          "not a path inside the source",
		"smoke: {run: x, timeout: soon}\n": "not a length of time",
	} {
		w.write("ggmlpack.yaml", paintTargets+more)
		w.build("linux-x64/cpu/x64").Want(t, 2, says)
	}
	w.write("ggmlpack.yaml", paintTargets)
	w.build("linux-x64/cpu/x64", "--version", "a/b").Want(t, 2, "--version")
	w.wantCompiled("")
}

func TestIgnoredAndOutsideFilesCountOnceTheyAreNamed(t *testing.T) {
	w := newProject(t, paintTargets+"include: ui/dist\n")
	w.write("source/.gitignore", "/ui/\n")
	commit := w.commitAll()
	for _, page := range []string{"first", "second"} {
		w.write("source/ui/dist/index.html", page)
		w.build("linux-x64/cpu/x64").Want(t, 0)
		w.paintSays("page=" + page)
	}
	w.write("web/index.html", "outside")
	w.write("ggmlpack.yaml", paintTargets+"add: {ui/dist: web}\n")
	w.must(os.Remove(w.path("compiled")))
	w.build("linux-x64/cpu/x64").Want(t, 0)
	// The core's tree runs the project's top CMake file, which reads the page. That must cost no compile.
	w.wantCompiled("")
	w.paintSays("page=outside", commit[:7])
}

func TestWhatAProjectShips(t *testing.T) {
	w := newProject(t, paintTargets+"  data: palettes\n")
	w.build("linux-x64/cpu/x64").Want(t, 0)
	libraries := w.wantFiles(
		"linux-x64/project",
		"libpaint.so.2 palettes/warm.txt licenses/project/LICENSE licenses/project/SOURCE-NOTICES licenses/project/vendor/mixer/LICENSE",
	)
	if !slices.Contains(libraries.Components, bundles.Component{Name: "mixer", License: "MIT", Embedded: true}) {
		t.Errorf("the components are %+v", libraries.Components)
	}
	w.wantFiles("linux-x64/project+programs", "libpaint-common.so paint-cli")
	picked := w.run("pick", "dist", "--json").Want(t, 0, "linux-x64/project").Stdout
	if strings.Contains(picked, "programs") {
		t.Errorf("a binding would download the programs:\n%s", picked)
	}

	w.paintSays()
	w.write("user/main.c", "#include <paint.h>\n#ifdef PAINT_SHARED\nint main(void) { return !paint_facts(); }\n#endif\n")
	w.write(
		"user/CMakeLists.txt",
		"cmake_minimum_required(VERSION 3.19)\nproject(user C)\nfind_package(paint 2.1 REQUIRED)\n"+
			"add_executable(user main.c)\ntarget_link_libraries(user paint)\n",
	)
	w.tool("cmake", "-S", "user", "-B", "user/build", "-G", "Ninja", "-DCMAKE_PREFIX_PATH="+w.path("app")).Want(t, 0)
	w.tool("cmake", "--build", "user/build").Want(t, 0)

	w.write("ggmlpack.yaml", "project: {libraries: paint}\n")
	w.build("linux-x64/cpu/x64").Want(t, 0)
	w.wantFiles("linux-x64/project+programs", "")
}

func TestInitNamesAnUnknownProjectsTargets(t *testing.T) {
	w := newProject(t, "")
	w.run("init", "source").Want(t, 0, "targets paint, paint-common, paint-cli")
	w.run("build", "linux-x64/cpu/x64", "--config", "source/ggmlpack.yaml", "--toolchain", "system").Want(t, 0)
	w.paintSays("colour=red")
}

func TestAProjectMayCallTheCPUModuleDirectly(t *testing.T) {
	w := newProject(t, paintTargets)
	w.write("source/ggml/src/registry.c", `#include <string.h>
static int loaded;
static const char *features[] = {"AVX2", "1", 0, 0};
static void *get_features(void *reg) { return features; }
void ggml_backend_load_all(void) { loaded++; }
const void *ggml_backend_reg_by_name(const char *name) { return loaded ? name : 0; }
void *ggml_backend_reg_get_proc_address(void *reg, const char *name) { return strcmp(name, "ggml_backend_get_features") ? 0 : get_features; }
void *ggml_backend_reg_dev_get(void *reg, size_t i) { return reg; }
void *ggml_backend_dev_init(void *device, const char *options) { return device; }
`)
	w.write("source/tools/main.c", `#include <stdio.h>
int ggml_cpu_has_avx2(void), ggml_cpu_has_neon(void);
char *ggml_backend_cpu_init(void);
int ggml_backend_is_cpu(void *backend) { return 7; }
int main(void) { printf("%s avx2=%d neon=%d own=%d", ggml_backend_cpu_init(), ggml_cpu_has_avx2(), ggml_cpu_has_neon(), ggml_backend_is_cpu(0)); }
`)
	w.build("linux-x64/cpu/x64").Want(t, 0)
	w.paintSays("CPU avx2=1 neon=0 own=7")

	w.write("source/ggml/src/ggml-cpu/kernel.c", "int ggml_cpu_secret(void) { return 1; }\n")
	w.write("source/vendor/mixer/mixer.c", "int ggml_cpu_secret(void);\nint mixer(void) { return ggml_cpu_secret(); }\n")
	w.write("ggmlpack.yaml", "project: {libraries: paint}\n")
	w.build("linux-x64/cpu/x64", "--replace").Want(t, 1, "needs ggml_cpu_secret, which only the module")
}
