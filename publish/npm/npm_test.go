package npm_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/npm"
)

var (
	vulkan = standin.Spec{Backends: []matrix.Backend{matrix.Vulkan}}
	app    = npm.Metadata{Name: "@team/app"}
	// inOrder are the packages of that release, as they must arrive.
	inOrder = []string{"@team/app-linux-x64-vulkan", "@team/app-linux-x64", "@team/app"}
)

func push(t *testing.T, dir, address string, options publish.Options) (statuses string, err error) {
	t.Helper()
	artifacts, err := npm.Push(t.Context(), standin.Open(t, dir, options), address, app)
	for _, artifact := range artifacts {
		statuses += string(artifact.Status) + " "
	}
	return strings.TrimSpace(statuses), err
}

func TestNpmInstallsThisMachinesPackagesAndTheModuleFindsThem(t *testing.T) {
	testkit.OnLinuxX64(t)
	dir := standin.Release(t, standin.Spec{
		Platforms: []matrix.Platform{matrix.LinuxX64, matrix.WinX64},
		Backends:  []matrix.Backend{matrix.Vulkan, matrix.CUDA12, matrix.CUDA13},
		Chooser:   true,
	})
	registry := newRegistry(t)
	_, err := push(t, dir, registry.URL, publish.Options{})
	must(t, err)
	for _, strategy := range []string{"hoisted", "nested"} {
		project := registry.install(t, `{"dependencies": {"@team/app": "latest"}}`, "--install-strategy", strategy)
		printed := runNode(t, project, `import {libraryPath, backendFolders} from "@team/app";
			console.log(JSON.stringify([libraryPath(), ...backendFolders()]));`).Want(t, 0).Stdout
		var paths []string
		must(t, json.Unmarshal([]byte(printed), &paths))
		if len(paths) != 4 || filepath.Base(paths[0]) != "libggml.so.1" || strings.Contains(printed, "win-x64") {
			t.Fatalf("%s: the module gives %s", strategy, printed)
		}
		checkFolder(t, filepath.Dir(paths[0]), paths[1:])
		if windows, _ := filepath.Glob(filepath.Join(project, "node_modules/@team/*win*")); len(windows) > 0 {
			t.Errorf("npm installed %s", windows)
		}
	}
	bare := registry.install(t, `{"dependencies": {"@team/app": "1.1.1"}}`, "--omit=optional")
	runNode(t, bare, `import {libraryPath} from "@team/app"; libraryPath();`).Want(t, 1, "@team/app-linux-x64 is missing")
}

// checkFolder makes sure that the chooser can run in the folder, and is led to each of the backends.
func checkFolder(t *testing.T, folder string, backends []string) {
	t.Helper()
	companion, err := os.Stat(filepath.Join(folder, chooser.Program(matrix.LinuxX64)))
	must(t, err)
	if companion.Mode()&0o100 == 0 {
		t.Errorf("the companion has the mode %s", companion.Mode())
	}
	for _, name := range []string{"libggml.so", "ggmlpack.json", "libggml-cpu-x64.so"} {
		_, err := os.Stat(filepath.Join(folder, name))
		must(t, err)
	}
	text, err := os.ReadFile(filepath.Join(folder, chooser.OptionsFile))
	must(t, err)
	var options struct {
		Dirs []string `json:"backend_dirs"`
	}
	must(t, json.Unmarshal(text, &options))
	for _, backend := range backends {
		modules, _ := filepath.Glob(filepath.Join(backend, "libggml-*.so"))
		led := slices.ContainsFunc(options.Dirs, func(dir string) bool {
			return strings.HasPrefix(backend, filepath.Join(folder, dir))
		})
		if len(modules) != 1 || !led {
			t.Errorf("%s has the modules %s, and the chooser looks in %s", backend, modules, options.Dirs)
		}
	}
}

func TestAVersionIsSentOnceAndNeverReplaced(t *testing.T) {
	registry := newRegistry(t)
	dir := standin.Release(t, vulkan)
	for _, step := range []struct {
		options publish.Options
		status  string
	}{{publish.Options{DryRun: true}, "planned"}, {publish.Options{}, "written"}, {publish.Options{}, "present"}} {
		statuses, err := push(t, dir, registry.URL, step.options)
		if want := fmt.Sprintf("%[1]s %[1]s %[1]s", step.status); err != nil || statuses != want {
			t.Fatalf("got %q (%v), want %q", statuses, err, want)
		}
	}
	other := standin.Release(t, standin.Spec{Build: "other", Backends: []matrix.Backend{matrix.OpenCL}})
	if _, err := push(t, other, registry.URL, publish.Options{}); !errors.Is(err, publish.ErrTaken) {
		t.Errorf("other content under the same version: %v", err)
	}
	if got := registry.uploaded(); !slices.Equal(got, inOrder) {
		t.Errorf("the registry got %s", got)
	}
}

func TestACutRunPublishesNoMainPackageAndTheNextFinishes(t *testing.T) {
	registry := newRegistry(t)
	dir := standin.Release(t, vulkan)
	uploads := 0
	registry.Fault(func(r *http.Request) int {
		if r.Method != http.MethodPut {
			return 0
		}
		uploads++
		switch uploads {
		case 1:
			return standin.Drop
		case 2:
			return standin.Lose
		case 3:
			return 0
		}
		return http.StatusRequestEntityTooLarge
	})
	_, err := push(t, dir, registry.URL, publish.Options{})
	testkit.WantError(t, err, "1 of 3 packages", "limit")
	registry.Fault(nil)
	statuses, err := push(t, dir, registry.URL, publish.Options{})
	if got := registry.uploaded(); err != nil || statuses != "present written written" || !slices.Equal(got, inOrder) {
		t.Errorf("%s (%v); the registry got %s", statuses, err, got)
	}
}

func TestRefusalsSendNothing(t *testing.T) {
	registry := newRegistry(t)
	dir := standin.Release(t, vulkan)
	if _, err := push(t, dir, registry.URL, publish.Options{MaxSize: 100}); !errors.Is(err, publish.ErrTooLarge) {
		t.Errorf("over the limit: %v", err)
	}
	site := standin.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }))
	_, err := push(t, dir, site.URL, publish.Options{})
	testkit.WantError(t, err, "not an npm registry")
	forgetful := standin.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
	_, err = push(t, dir, forgetful.URL, publish.Options{})
	testkit.WantError(t, err, "does not list it")

	t.Setenv("NPM_TOKEN", "a-wrong-token")
	_, err = push(t, dir, registry.URL, publish.Options{})
	testkit.WantError(t, err, "401", "NPM_TOKEN")
	if strings.Contains(err.Error(), "a-wrong-token") {
		t.Errorf("the token shows in %v", err)
	}
	if got := registry.uploaded(); len(got) > 0 {
		t.Errorf("the registry got %s", got)
	}
}

func TestPackGivesTheSameBytesAndReplacesNothing(t *testing.T) {
	dir := standin.Release(t, vulkan)
	pack := func(release, out string) ([]publish.Artifact, error) {
		return npm.Pack(t.Context(), standin.Open(t, release, publish.Options{}), out, app)
	}
	out := t.TempDir()
	first, err := pack(dir, out)
	must(t, err)
	second, err := pack(dir, t.TempDir())
	must(t, err)
	if !slices.Equal(first, second) || first[2].Name != "team-app-1.1.1.tgz" {
		t.Errorf("%v\n%v", first, second)
	}
	_, err = pack(standin.Release(t, standin.Spec{Build: "other"}), out)
	testkit.WantError(t, err, "other content")
	_, err = pack(dir, testkit.Write(t, t.TempDir(), map[string]string{first[2].Name: "mine"}))
	testkit.WantError(t, err, "in the way")
}
