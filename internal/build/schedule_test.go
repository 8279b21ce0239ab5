package build

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func costing(name string, minutes time.Duration, platform matrix.Platform, kind bundles.Kind, core *job) *job {
	j := &job{Tree: &cmake.Tree{Name: name}, parts: []*partBuild{{part: bundles.Part{Kind: kind}}}}
	j.Needs.Cost = minutes * time.Minute
	j.Platform = platform
	if core != nil {
		j.core = core.parts[0]
	}
	return j
}

// starts runs the jobs on a simulated clock, and says when each started.
func starts(t *testing.T, width int, jobs ...*job) map[string]string {
	t.Helper()
	started := map[string]string{}
	synctest.Test(t, func(*testing.T) {
		var mu sync.Mutex
		zero := time.Now()
		schedule(cheapestFirst(jobs, matrix.LinuxX64), width, func(j *job) {
			mu.Lock()
			started[j.Name] = strings.TrimSuffix(time.Since(zero).String(), "0s")
			mu.Unlock()
			time.Sleep(j.cost())
		})
	})
	return started
}

func wantStarts(t *testing.T, got map[string]string, want ...string) {
	t.Helper()
	for _, pair := range want {
		name, at, _ := strings.Cut(pair, "@")
		if when, ran := got[name]; !ran || when != at || len(got) != len(want) {
			t.Fatalf("the jobs started at %v, want %v", got, want)
		}
	}
}

func TestTheCheapestBundleStartsFirstAfterThisMachinesLevels(t *testing.T) {
	arm := costing("arm", 1, matrix.LinuxArm64, bundles.KindCore, nil)
	x64 := costing("x64", 1, matrix.LinuxX64, bundles.KindCore, nil)
	jobs := []*job{
		arm,
		costing("neon", 8, matrix.LinuxArm64, bundles.KindLevel, arm),
		costing("arm-rpc", 1, matrix.LinuxArm64, bundles.KindBackend, arm),
		x64,
		costing("avx", 14, matrix.LinuxX64, bundles.KindLevel, x64),
		costing("cuda", 30, matrix.LinuxX64, bundles.KindBackend,
			x64),
		costing("rpc", 1, matrix.LinuxX64, bundles.KindBackend, x64),
	}
	wantStarts(t, starts(t, 1, jobs...), "x64@", "avx@1m", "rpc@15m", "arm@16m", "neon@17m", "arm-rpc@25m", "cuda@26m")

	arm.parts[0].output.Entry = &cache.Entry{}
	wantStarts(t, starts(t, 2, jobs...), "x64@", "neon@", "avx@1m", "rpc@8m", "arm-rpc@9m", "cuda@10m")
}

func TestAJobThatWaitsForAGeneratorLetsOthersPass(t *testing.T) {
	module := func(name string, minutes time.Duration) *job {
		return costing(name, minutes, matrix.LinuxX64, bundles.KindBackend, nil)
	}
	first := module("first", 9)
	second := module("second", 9)
	first.Generator = &cmake.Tree{Dir: "shaders"}
	second.Generator = &cmake.Tree{Dir: "shaders"}
	wantStarts(t, starts(t, 2, first, second, module("long", 30)), "first@", "long@", "second@9m")
}
