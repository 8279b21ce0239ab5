package npm_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/npm"
)

// publishAddon gives the registry a stand-in for node-llama-cpp's package, whose addon calls the named function of
// ggml, and makes npm use that registry.
func publishAddon(t *testing.T, registry *memoryRegistry, version, function string) {
	t.Helper()
	testkit.OnLinuxX64(t)
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"package.json": fmt.Sprintf(
			`{"name": "@node-llama-cpp/linux-x64", "version": %q}`,
			version,
		),
		"LICENSE":                               "MIT",
		"bins/linux-x64/_nlcBuildMetadata.json": `{"buildOptions": {"gpu": false}}`,
		"npmrc":                                 "registry=" + registry.URL + "\n//" + registry.Host + "/:_authToken=" + token,
	})
	t.Setenv("NPM_CONFIG_USERCONFIG", filepath.Join(dir, "npmrc"))
	t.Setenv("NPM_CONFIG_REGISTRY", registry.URL)
	t.Setenv("NPM_CONFIG_CACHE", t.TempDir())
	t.Setenv("NPM_CONFIG_UPDATE_NOTIFIER", "false")
	bins := filepath.Join(dir, "bins", "linux-x64")
	theirs := testkit.Compile(t, "gcc", filepath.Join(bins, "libggml.v1.so"),
		fmt.Sprintf(`const char *%s(void) { return "theirs"; }`, function), "-shared", "-fPIC", "-Wl,-soname,libggml.v1.so")
	testkit.Compile(t, "gcc", filepath.Join(bins, "llama-addon.node"), fmt.Sprintf(`#include <stdio.h>
		const char *%[1]s(void);
		void *napi_register_module_v1(void *env, void *exports) { puts(%[1]s()); fflush(stdout); return exports; }`, function),
		"-shared", "-fPIC", "-Wl,--no-as-needed", theirs, "-Wl,-rpath,$ORIGIN")
	cmd := exec.CommandContext(t.Context(), testkit.Need(t, "npm"), "publish")
	cmd.Dir = dir
	testkit.Exec(t, cmd).Want(t, 0)
}

func TestEachGPUTypeOfNodeLlamaCppGetsOurGGMLAndItsOwnBackends(t *testing.T) {
	registry := newRegistry(t)
	publishAddon(t, registry, "3.0.0", "standin")
	dir := standin.Release(t, standin.Spec{Chooser: true, Backends: []matrix.Backend{matrix.HIP, matrix.SYCL}})
	metadata := npm.Metadata{Name: "app", NodeLlamaCpp: "3.0.0"}
	var said strings.Builder
	_, err := npm.Push(t.Context(), standin.Open(t, dir, publish.Options{Log: &said}), registry.URL, metadata)
	must(t, err)
	for _, override := range []string{`x64-cuda": "npm:app-node-llama-cpp-linux-x64-cuda@`, `x64-vulkan": "npm:app@`} {
		if !strings.Contains(said.String(), override) {
			t.Errorf("no override %s in\n%s", override, &said)
		}
	}
	project := registry.install(t, `{"dependencies": {
		"@node-llama-cpp/linux-x64": "npm:app-node-llama-cpp-linux-x64@1.1.1",
		"@node-llama-cpp/linux-x64-cuda": "npm:app-node-llama-cpp-linux-x64-cuda@1.1.1"}}`, "--legacy-peer-deps")
	for folder, left := range map[string]string{"linux-x64": "hip", "linux-x64-cuda": "sycl"} {
		runNode(t, project, `import {createRequire} from "node:module";
			const require = createRequire(import.meta.url);
			const {binsDir, packageVersion} = (await import("@node-llama-cpp/" + process.env.FOLDER)).getBinsDir();
			const folder = binsDir + "/" + process.env.FOLDER + "/";
			require(folder + "llama-addon.node");
			console.log(packageVersion, "without", ...require(folder + "ggmlpack-options.json").without);`,
			"FOLDER="+folder).Want(t, 0, "ggml1.1.1\n3.0.0 without "+left+"\n")
	}
	_, err = os.Stat(filepath.Join(project, "node_modules/app-linux-x64-hip/lib/libggml-hip.so"))
	must(t, err)
}

func TestAnAddonThatNeedsAnotherGGMLIsRefused(t *testing.T) {
	publishAddon(t, newRegistry(t), "4.0.0", "ggml_newer")
	rel := standin.Open(t, standin.Release(t, standin.Spec{Chooser: true}), publish.Options{})
	_, err := npm.Pack(t.Context(), rel, t.TempDir(), npm.Metadata{NodeLlamaCpp: "4.0.0"})
	testkit.WantError(t, err, "calls ggml_newer", "init --for node-llama-cpp@4.0.0")
}
