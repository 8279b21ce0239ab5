package cuda_test

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestTargetsShareAFrontEndOnlyWhereThatGivesNVCCsOwnCode(t *testing.T) {
	testkit.Full(t)
	for _, c := range []struct{ targets, shared []string }{
		{[]string{"80", "86", "89"}, []string{"reached 86", "tiny 86", "tiny 89", "unreached 86", "unreached 89"}},
		{[]string{"89"}, []string{"tiny 89", "unreached 89"}},
	} {
		config := cutDown(t, strings.Join(c.targets, ", "), "reached.cu", "unreached.cu")
		cache := testkit.ColdCache(t)
		t.Setenv("GGMLPACK_CACHE", cache)
		dist := t.TempDir()
		testkit.Ggmlpack(t, "build", "linux-x64/cuda13/x64", "--config", config, "--out", dist).Want(t, 0)

		logs, _ := filepath.Glob(filepath.Join(cache, "work", "linux-x64-cuda13-*", "build.log"))
		var shared []string
		for _, match := range sharedFrontEnd.FindAllStringSubmatch(string(testlibs.Read(t, logs[0])), -1) {
			shared = append(shared, match[1]+" "+match[2])
		}
		slices.Sort(shared)
		if !slices.Equal(shared, c.shared) {
			t.Errorf("with the targets %v, these shared a front end: %q", c.targets, shared)
		}

		module := testlibs.Read(t, filepath.Join(installed(t, dist, "linux-x64"), "libggml-cuda.so"))
		var flags []string
		for _, target := range c.targets {
			flags = append(flags, strings.ReplaceAll("-gencode=arch=compute_#,code=[compute_#,sm_#]", "#", target))
		}
		for _, file := range []string{"reached.cu", "unreached.cu"} {
			if !bytes.Contains(module, plainFatbin(t, "13", file, flags...)) {
				t.Errorf("with the targets %v, %s has other code than nvcc makes", c.targets, file)
			}
		}
	}
}

var sharedFrontEnd = regexp.MustCompile(`(\w+)\.cu: compute_(\d+) shares the front end`)

// plainFatbin returns the device code that the locked nvcc makes by itself of a file in testdata.
func plainFatbin(t *testing.T, major, file string, flags ...string) []byte {
	t.Helper()
	fatbin := filepath.Join(t.TempDir(), "plain.fatbin")
	nvcc := filepath.Join(lockedToolkit(t, "cuda"+major), "bin", "nvcc")
	gcc := filepath.Join(lockedToolkit(t, "gcc-linux-x64"), "bin", "x86_64-conda-linux-gnu-g++")
	args := []string{"-ccbin", gcc, "-use_fast_math", "-compress-mode=size", "-fatbin", "testdata/" + file, "-o", fatbin}
	testkit.Exec(t, exec.CommandContext(t.Context(), nvcc, slices.Concat(args, flags)...)).Want(t, 0)
	return testlibs.Read(t, fatbin)
}
