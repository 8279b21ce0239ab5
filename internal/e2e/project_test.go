package e2e

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build"
	"github.com/ggmlpack/ggmlpack/internal/emulate"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// product is another team's repository: testdata/product, with a fork of real ggml in it that adds a backend.
func product(t *testing.T, ggmlVersion, configuration string) string {
	t.Helper()
	testkit.Full(t)
	needLockedTools(t)
	dir := t.TempDir()
	tree := must(source.Get(t.Context(), source.Request{Version: ggmlVersion, Cache: must(fsutil.CacheRoot())(t)}))(t)
	must(true, tree.Mirror(filepath.Join(dir, "ggml")))(t)
	must(true, os.CopyFS(dir, os.DirFS("testdata/product")))(t)
	appendTo(t, filepath.Join(dir, "ggml/src/CMakeLists.txt"), "ggml_add_backend(ACME)\n")
	registry := string(must(os.ReadFile(filepath.Join(dir, "ggml/src/ggml-backend-reg.cpp")))(t))
	const cpu = "register_backend(ggml_backend_cpu_reg());\n"
	testkit.Write(
		t,
		dir,
		map[string]string{
			"ggml/src/ggml-backend-reg.cpp": `extern "C" struct ggml_backend_reg *ggml_backend_acme_reg();` + "\n" +
				strings.Replace(registry, cpu,
					cpu+"#endif\n#ifdef GGML_USE_ACME\nregister_backend(ggml_backend_acme_reg());\n", 1),
		},
	)
	appendTo(t, filepath.Join(dir, "ggmlpack.yaml"), configuration)
	return dir
}

func appendTo(t *testing.T, path, text string) {
	t.Helper()
	must(true, os.WriteFile(path, append(must(os.ReadFile(path))(t), text...), 0o644))(t)
}

// application builds testdata/application, which opens each release it is given and calls the product's library in it.
func application(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	must(true, os.CopyFS(dir, os.DirFS("testdata/application")))(t)
	cmd := command(t, testkit.Module(t, dir), "go", "build", "-o", "application", ".")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	testkit.Exec(t, cmd).Want(t, 0)
	return filepath.Join(dir, "application")
}

// computed is what the product says when its product is right and both sides agree on GGML_MAX_NAME.
const computed = "dot 32, name 100"

func TestAProductGoesFromItsRepositoryToItsUsers(t *testing.T) {
	dir := testkit.Module(t, product(t, "1.1.1", "linked: true\n"))
	mage := filepath.Join(t.TempDir(), "mage")
	run(t, dir, "go", "tool", "mage", "-compile", mage).Want(t, 0)
	run(t, dir, mage, "build:all", "-strict").Want(t, 0, "linux-x64/acme", "win-x64/project")
	dist := filepath.Join(dir, "dist")
	if index := string(
		must(os.ReadFile(filepath.Join(dist, "index.json")))(t),
	); !strings.Contains(
		index,
		`"GGML_MAX_NAME": "128"`,
	) {
		t.Error("the index does not record the project's GGML_MAX_NAME")
	}

	t.Run("Go", func(t *testing.T) { run(t, "/", application(t), dist).Want(t, 0, "ggml 1.1.1: "+computed) })
	t.Run("exec", func(t *testing.T) { testkit.Ggmlpack(t, "exec", dist, "--", "product-cli").Want(t, 0, computed) })
	t.Run("linked", func(t *testing.T) {
		folder := unpacked(t, dist, "product-1.1.1-linux-x64-acme-linked-x64")
		testkit.Exec(
			t,
			withNoVariables(command(t, "/", filepath.Join(folder, "product-cli"), "load nothing")),
		).Want(t, 0, computed,
			"ACME")
	})
	t.Run("Windows", func(t *testing.T) {
		testkit.Need(t, "wine")
		wine := must(emulate.New(t.Context(), must(fsutil.CacheRoot())(t), matrix.WinX64, ""))(t)
		for variant, args := range map[string][]string{"": nil, "linked-x64": {"load nothing"}} {
			folder := filepath.Join(t.TempDir(), "product")
			testkit.Ggmlpack(
				t,
				"install",
				dist,
				folder,
				"--platform",
				"win-x64",
				"--variant",
				variant,
				"--backend",
				"cpu",
			).Want(t,
				0)
			testkit.Exec(
				t,
				wine.Command(t.Context(), "", filepath.Join(folder, "product-cli.exe"), args...),
			).Want(t, 0,
				computed)
		}
	})
	t.Run("yzma", func(t *testing.T) {
		folder := filepath.Join(t.TempDir(), "lib")
		testkit.Ggmlpack(t, "install", dist, folder, "--layout", "yzma").Want(t, 0)
		for _, name := range []string{"libggml.so", "libggml-base.so", "libproduct.so", "include/product.h"} {
			must(os.Stat(filepath.Join(folder, name)))(t)
		}
	})
	t.Run("LLamaSharp", func(t *testing.T) { fromCSharp(t, dist) })
	t.Run("rebuilds", func(t *testing.T) {
		for file, want := range map[string]string{"product.c": "linux-x64/project", "ggml/src/ggml-acme/acme.c": "linux-x64/acme"} {
			// A cache that already held the parts has not filled the build trees, so the second edit is the one to count.
			for round := range 2 {
				appendTo(t, filepath.Join(dir, file), "// "+rand.Text()+"\n")
				since := time.Now()
				output := run(t, dir, mage, "build:cells", "linux-x64/acme", "-out="+t.TempDir()).Want(t, 0).Stdout
				if built := strings.Count(output,
					" "+string(build.Built)+" "); built != 1 ||
					!strings.Contains(strings.Join(strings.Fields(output), " "), want+" built") {
					t.Fatalf("editing %s:\n%s", file, output)
				}
				if runs := compilerRuns(t, since); round == 1 && runs != 1 {
					t.Errorf("editing %s ran the compiler %d times", file, runs)
				}
			}
		}
	})
}

// compilerRuns counts the objects that Ninja has built in the whole cache since a time.
func compilerRuns(t *testing.T, since time.Time) (runs int) {
	t.Helper()
	for _, log := range must(filepath.Glob(filepath.Join(must(fsutil.CacheRoot())(t), "work", "*", "build.log")))(t) {
		_, ours := os.Stat(filepath.Join(filepath.Dir(log), "ggml", "product.c"))
		if info, err := os.Stat(log); err == nil && ours == nil && info.ModTime().After(since) {
			runs += strings.Count(string(must(os.ReadFile(log))(t)), "] Building ")
		}
	}
	return runs
}

func fromCSharp(t *testing.T, dist string) {
	feed := t.TempDir()
	testkit.Ggmlpack(t, "pack", dist, "--format", "nuget", "--layout", "llamasharp", "--out", feed).Want(t, 0)
	solution := testkit.NewSolution(t, feed)
	solution.Project("App", "Exe", string(must(os.ReadFile("testdata/llamasharp.cs"))(t)), "Product.Backend.Acme")
	snippet := must(os.ReadFile(filepath.Join(testkit.Root(), "examples", "llamasharp", "GgmlBackend.cs")))(t)
	testkit.Write(t, solution.Dir, map[string]string{"App/GgmlBackend.cs": string(snippet)})
	solution.Run(solution.Dotnet, "publish", "App", "-r", "linux-x64", "-o", "out").Want(t, 0)
	app := filepath.Join(solution.Dir, "out", "App")
	solution.Run(app, "avx2").Want(t, 0, computed, "modules: avx2/libggml-cpu.so;")
	solution.Run(app, "snippet").Want(t, 0, computed, "modules: acme/libggml-acme.so avx")

	var installed struct{ Backends []string }
	output := testkit.Ggmlpack(
		t,
		"install",
		dist,
		filepath.Join(t.TempDir(), "app"),
		"--layout",
		"llamasharp",
		"--json",
	).Want(t,
		0).Stdout
	if err := json.Unmarshal([]byte(output), &installed); err != nil || len(installed.Backends) < 2 {
		t.Errorf("%v: %s", err, output)
	}
}

func TestTwoProductsWithPrivateNamesShareAProcess(t *testing.T) {
	var releases []string
	for prefix, version := range map[string]string{"one": "1.1.1", "two": "0.27.0"} {
		dir := product(t, version, "library-prefix: "+prefix+"\n")
		// Each product has a library name of its own, and the command knows no recipe for the fork's backend.
		text := strings.NewReplacer(
			", acme",
			"",
			"name: product",
			"name: "+prefix,
			"  switches: {acme: PRODUCT_ACME}\n",
			"",
		).Replace(
			string(must(os.ReadFile(filepath.Join(dir, "ggmlpack.yaml")))(t)),
		)
		testkit.Write(t, dir, map[string]string{"ggmlpack.yaml": text + "cmake: {PRODUCT_NAME: " + prefix + "}\n"})
		releases = append(releases, testkit.Release(t, "linux-x64/cpu", "--config", filepath.Join(dir, "ggmlpack.yaml")))
	}
	run(t, "/", application(t), releases...).Want(t, 0, "ggml 1.1.1: "+computed, "ggml 0.27.0: "+computed)
}
