package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// movedFolder returns an installed folder that no longer lies where it was installed.
func movedFolder(t *testing.T) string {
	first := filepath.Join(t.TempDir(), "ggml")
	testkit.Ggmlpack(t, "install", testkit.Release(t), first, "--all").Want(t, 0)
	moved := filepath.Join(t.TempDir(), "moved")
	must(true, os.Rename(first, moved))(t)
	return moved
}

func TestPkgConfigFindsAnInstalledFolder(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "pkg-config")
	folder := movedFolder(t)
	work := testkit.Write(t, t.TempDir(), map[string]string{"main.c": stockProgram})
	run(t, work, "env", "PKG_CONFIG_PATH="+filepath.Join(folder, "lib", "pkgconfig"), "sh", "-ec", `
		pkg-config --exists 'ggml >= 1.1'
		gcc main.c -o program $(pkg-config --cflags --libs ggml) -Wl,-rpath,"$(pkg-config --variable=libdir ggml)"`,
	).Want(t, 0)
	testkit.Exec(t, withNoVariables(command(t, "/", filepath.Join(work, "program"), folder))).Want(t, 0, "CPU: 17 39")
}

func TestCMakeInstallsTheBundleWithAnApplication(t *testing.T) {
	t.Parallel()
	folder := movedFolder(t)
	testkit.Write(t, folder, map[string]string{"notes.txt": "the user's own", "ggmlpack-options.json": "{}"})
	// The program links as Rust's llama-cpp-sys-2 does, which names ggml-cpu and finds it through the cache.
	work := testkit.Write(t, t.TempDir(), map[string]string{"main.c": stockProgram, "CMakeLists.txt": `
cmake_minimum_required(VERSION 3.19)
project(user C)
find_package(ggml REQUIRED)
add_executable(program main.c)
get_filename_component(cpu_folder "$CACHE{GGML_CPU_LIBRARY}" DIRECTORY)
target_link_directories(program PRIVATE "${cpu_folder}")
target_link_libraries(program ggml::ggml -lggml-cpu)
set_target_properties(program PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/my app")
install(TARGETS program)
ggml_install_bundle(DESTINATION "lib/my app")
`})
	run(t, work, "cmake", "-B", "build", "-G", "Ninja", "-DCMAKE_PREFIX_PATH="+folder).Want(t, 0)
	run(t, work, "cmake", "--build", "build").Want(t, 0)
	run(t, work, "cmake", "--install", "build", "--prefix", "out").Want(t, 0)
	must(true, os.RemoveAll(folder))(t)

	shipped := filepath.Join(work, "out", "lib", "my app")
	program := command(t, "/", filepath.Join(work, "out", "bin", "program"), shipped)
	testkit.Exec(t, withNoVariables(program)).Want(t, 0, "CPU: 17 39")
	testkit.Ggmlpack(t, "check", shipped).Want(t, 0)
	for name, want := range map[string]bool{
		"libggml.so":            true,
		"ggmlpack-options.json": true,
		"licenses/ggml/LICENSE": true,
		"notes.txt":             false,
		"include":               false,
		"cmake":                 false,
		"lib":                   false,
	} {
		if _, err := os.Stat(filepath.Join(shipped, name)); (err == nil) != want {
			t.Errorf("%s should be there: %t; %v", name, want, err)
		}
	}
}
