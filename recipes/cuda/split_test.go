package cuda_test

import (
	"bytes"
	"io"
	"log"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestEveryPlatformHoldsNVCCsOwnFatbin(t *testing.T) {
	testkit.Full(t)
	for _, major := range []string{"12", "13"} {
		t.Run(major, func(t *testing.T) {
			dist := testkit.Release(t, "linux-x64/cuda"+major+"/x64", "win-x64/cuda"+major+"/x64",
				"linux-arm64/cuda"+major+"/armv8.0_1", "--config", cutDown(t, "compute_75, 90, sm_100f, sm_120a", "plain.cu"))
			fatbin := plainFatbin(t, major, "plain.cu",
				"-gencode=arch=compute_75,code=compute_75",
				"-gencode=arch=compute_90,code=[compute_90,sm_90]",
				"-gencode=arch=compute_100f,code=sm_100f",
				"-gencode=arch=compute_120a,code=sm_120a")
			for platform, name := range map[string]string{"linux-x64": "libggml-cuda.so", "linux-arm64": "libggml-cuda.so", "win-x64": "ggml-cuda.dll"} {
				module := testlibs.Read(t, filepath.Join(installed(t, dist, platform), name))
				if !bytes.Contains(module, fatbin) {
					t.Errorf("the module for %s holds other code than nvcc makes", platform)
				}
			}
		})
	}
}

func TestMachinesCompileDifferentTargets(t *testing.T) {
	testkit.Full(t)
	const cell, both = "win-x64/cuda13/x64", "sm_86, compute_75"
	module := func(dist string) []byte {
		return testlibs.Read(t, filepath.Join(installed(t, dist, "win-x64"), "ggml-cuda.dll"))
	}
	shared := "oci://" + standin.Serve(t, registry.New(registry.Logger(log.New(io.Discard, "", 0)))).Host + "/cache"
	alone := module(testkit.Release(t, cell, "--config", cutDown(t, both)))
	testkit.Release(t, "linux-x64/cpu/x64", "win-x64/cpu/x64", "--config", cutDown(t, both), "--cache-to", shared)
	onANewMachine := func(args ...string) (dist, cache string) {
		dist = t.TempDir()
		cache = testkit.ColdCache(t)
		t.Setenv("GGMLPACK_CACHE", cache)
		testkit.Ggmlpack(t, append([]string{"build", "--out", dist}, args...)...).Want(t, 0)
		return dist, cache
	}
	onANewMachine("linux-x64/cuda13/x64", "--config", cutDown(t, "sm_86"), "--cache-to", shared)
	onANewMachine(cell, "--config", cutDown(t, "compute_75"), "--cache-to", shared)
	dist, cache := onANewMachine(cell, "--config", cutDown(t, both), "--cache-from", shared)
	if !bytes.Equal(module(dist), alone) {
		t.Error("the module differs from the one that a single machine builds")
	}
	if logs, _ := filepath.Glob(filepath.Join(cache, "work", "win-x64-cuda13-*", "build.log")); len(logs) != 1 {
		t.Errorf("the last machine has the logs %v", logs)
	} else if bytes.Contains(testlibs.Read(t, logs[0]), []byte("compiling device code")) {
		t.Error("the last machine compiled device code")
	}
}

func TestLinuxMismatchesFailTheBuild(t *testing.T) {
	testkit.Full(t)
	config := cutDown(t, "sm_75, sm_90", "wrong-target.cu", "wrong-half.cu")
	testkit.Ggmlpack(t, "build", "linux-x64/cuda13/x64", "--config", config, "--out", t.TempDir()).Want(t, 1,
		"wrong-target.cu: kernel newer has 0 partners in the device code for sm_75",
		"wrong-half.cu: a parameter has another size on the host than on the device, in kernel halved")
}
