package loader_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const kernelCache = "GGML_OPENCL_KERNEL_CACHE_DIR"

// withOpenCL gives the machine an OpenCL driver, and returns a copy of a release with a stand-in for that backend.
func (m machine) withOpenCL(from string) string {
	t := m.t
	drivers := t.TempDir()
	m.compile(t, filepath.Join(drivers, "libOpenCL.so.1"), "libOpenCL.c")
	t.Setenv("LD_LIBRARY_PATH", drivers+":"+os.Getenv("LD_LIBRARY_PATH"))
	t.Setenv("CL_STANDIN", bigIGPU)
	t.Setenv("GGMLPACK_BACKEND", "opencl")
	t.Setenv(kernelCache, "")
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(from)))
	base, err := release.Open(dir)
	must(t, err)
	module := m.module(t, filepath.Join(t.TempDir(), "libggml-opencl.so"), "OpenCL", "CL_STANDIN", "CL_VISIBLE")
	part := bundles.Part{Kind: bundles.KindBackend, Platform: matrix.LinuxX64, Backend: matrix.OpenCL}
	staged := standin.Stage(t, part, release.Input{Path: filepath.Base(module), Role: bundles.RoleModule, Source: module})
	_, err = release.Add(t.Context(), dir, *base.Index, []release.Staged{staged})
	must(t, err)
	return dir
}

// wantKernelsIn checks where the module was told to keep its kernels, in each of the processes that loaded it.
func wantKernelsIn(t *testing.T, dir string, processes int) {
	t.Helper()
	var told []string
	for line := range strings.Lines(touched()) {
		if place, ok := strings.CutPrefix(line, "kernels in "); ok {
			told = append(told, strings.TrimSpace(place))
		}
	}
	equal(t, "the places of the kernels", told, slices.Repeat([]string{dir}, processes))
}

func storedKernels() string {
	return filepath.Join(os.Getenv("GGMLPACK_CACHE"), "store", "v1", "kernels")
}

func TestCompiledKernelsAreKeptInTheStore(t *testing.T) {
	m := newMachine(t, "", "")
	dist := m.withOpenCL(m.cpuRelease())
	run(t, 0, "check", dist)
	wantKernelsIn(t, storedKernels(), 3)
	program := stockProgram(t, filepath.Join(t.TempDir(), "stock"), m.installed())
	testkit.Ggmlpack(t, "exec", dist, "--", program).Want(t, 0, "backends=OpenCL,CPU,")
	wantKernelsIn(t, storedKernels(), 2)

	// A file stands where the folder would be made.
	must(t, os.Remove(storedKernels()))
	must(t, os.WriteFile(storedKernels(), nil, 0o644))
	run(t, 0, "devices", dist)
	wantKernelsIn(t, "off", 2)

	t.Setenv(kernelCache, "the user's")
	run(t, 0, "devices", dist)
	wantKernelsIn(t, "the user's", 2)
}

func TestTheChooserKeepsCompiledKernelsInTheStore(t *testing.T) {
	a := newApp(t, "", "")
	a.release = a.withOpenCL(a.release)
	a = a.reinstalled()
	a.stock().Want(t, 0, "backends=OpenCL,CPU,")
	wantKernelsIn(t, storedKernels(), 2)
	must(t, os.Remove(a.companion()))
	a.stock().Want(t, 0, "backends=OpenCL,CPU,")
	wantKernelsIn(t, "off", 1)
}

func TestAStartDoesNotWaitForANewVersionToCompile(t *testing.T) {
	m := newMachine(t, hopper, "")
	s := newSite(t)
	s.publish(m.version(t, "1", sound))
	s.start("1", "cuda13")
	s.publish(m.version(t, "2", slowCUDA))
	// The user's deadline holds for a module that works, too.
	t.Setenv("GGMLPACK_TIMEOUT", "2s")
	testkit.Ggmlpack(t, "update", s.URL).Want(t, 1, "no answer in 2s")
	t.Setenv("GGMLPACK_TIMEOUT", "")
	t.Setenv("GGMLPACK_UPDATE_WAIT", "1s")
	r, _ := s.start("1", "cuda13")
	wantText(t, r.Held.Problem, "an update waits for it")
	s.start("1", "cuda13", "--offline")
}
