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
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func costing(name string, minutes time.Duration, platform matrix.Platform, kind bundles.Kind, core *task) *task {
	t := newTasks([]*plan.Job{{
		Spec:  &cmake.Spec{Name: name, Platform: platform, LinksCore: core != nil},
		Parts: []*plan.Part{{Part: bundles.Part{Kind: kind}}},
		Cost:  minutes * time.Minute,
	}})[0]
	if core != nil {
		t.core = core.parts[0]
	}
	return t
}

// starts runs the jobs on a simulated clock, and says when each started.
func starts(t *testing.T, width int, jobs ...*task) map[string]string {
	t.Helper()
	started := map[string]string{}
	synctest.Test(t, func(*testing.T) {
		var mu sync.Mutex
		zero := time.Now()
		schedule(cheapestFirst(jobs, matrix.LinuxX64), width, func(j *task) {
			mu.Lock()
			started[j.job.Spec.Name] = strings.TrimSuffix(time.Since(zero).String(), "0s")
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
	jobs := []*task{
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
	module := func(name string, minutes time.Duration) *task {
		return costing(name, minutes, matrix.LinuxX64, bundles.KindBackend, nil)
	}
	first := module("first", 9)
	second := module("second", 9)
	first.job.SharedWork = "shaders"
	second.job.SharedWork = "shaders"
	wantStarts(t, starts(t, 2, first, second, module("long", 30)), "first@", "long@", "second@9m")
}
