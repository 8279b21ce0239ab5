package realsdk

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// bareRoot is bubblewrap's description of a machine that has a C and a C++ library, a bundle and an application.
type bareRoot struct {
	bundle
	arguments []string
}

const libraryFolder = "/usr/lib/x86_64-linux-gnu/"

// newBareRoot takes the C and C++ libraries from the distribution under root.
func newBareRoot(t *testing.T, root string, b bundle) *bareRoot {
	t.Helper()
	source, err := os.ReadFile("testdata/application.cpp")
	check(t, err)
	application := testkit.Compile(t, "g++", filepath.Join(t.TempDir(), "application"), string(source),
		"-I"+filepath.Join(b.dir, "include"), "-L"+b.dir, "-Wl,-rpath,/bundle", "-lggml", "-lggml-base")
	r := &bareRoot{
		bundle:    b,
		arguments: strings.Fields("--clearenv --dev /dev --proc /proc --tmpfs /tmp --ro-bind /sys /sys"),
	}
	r.add(b.dir, "/bundle")
	r.add(application, "/application")
	r.add(root+libraryFolder+"ld-linux-x86-64.so.2", "/lib64/ld-linux-x86-64.so.2")
	r.addLibraries(
		root, strings.Fields("libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0 librt.so.1 libgcc_s.so.1 libstdc++.so.6")...,
	)
	return r
}

func (r *bareRoot) add(from, to string) { r.arguments = append(r.arguments, "--ro-bind", from, to) }

func (r *bareRoot) addLibraries(root string, names ...string) {
	for _, name := range names {
		r.add(root+libraryFolder+name, libraryFolder+name)
	}
}

// run starts the application on the bundle's module.
func (r *bareRoot) run(t *testing.T, action string, more ...string) testkit.Result {
	t.Helper()
	command := []string{"/application", action, "/bundle/" + filepath.Base(r.modulePath())}
	return testkit.Exec(t,
		exec.CommandContext(t.Context(), testkit.Need(t, "bwrap"), slices.Concat(r.arguments, command, more)...))
}

// wantRuntimeFromBundle reads the memory map that the application printed.
func (r *bareRoot) wantRuntimeFromBundle(t *testing.T, result testkit.Result, mustBeMapped ...string) {
	t.Helper()
	for _, name := range mustBeMapped {
		result.Want(t, 0, " /bundle/"+name)
	}
	for word := range strings.FieldsSeq(result.Stdout) {
		if slices.Contains(r.runtimeFiles(bundles.RoleLibrary), filepath.Base(word)) && filepath.Dir(word) != "/bundle" {
			t.Errorf("%s was loaded in place of the bundle's", word)
		}
	}
}
