package audit_test

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestAModuleForOneTargetIsJudgedLikeTheWhole(t *testing.T) {
	t.Parallel()
	for embedded, findings := range map[string][]string{
		"sm_86":   nil,
		"sm_120a": {"error gpu-target sm_86", "warning gpu-target sm_120a"},
	} {
		s := newSmall(t, linux, smallOptions{})
		whole, _ := s.index.Part("linux-x64/cuda13")
		part := bundles.Part{
			Kind:     bundles.KindBackendTarget,
			Of:       whole.ID,
			Target:   "sm_86",
			Platform: whole.Platform,
			Backend:  whole.Backend,
			ABI:      whole.ABI,
			Requires: []bundles.Requirement{{Type: bundles.RequireGPUTargets, Targets: []bundles.GPUTarget{{Name: "sm_86"}}}},
		}
		path := linux.Library(t, join(t.TempDir(), "libggml-cuda.so"),
			module+testlibs.Embed(linux, ".nv_fatbin", testlibs.Fatbin(embedded)))
		staged, err := release.Stage(t.TempDir(), part,
			[]release.Input{{Path: "libggml-cuda.so", Role: bundles.RoleModule, Source: path}})
		must(t, err)
		_, err = release.Add(t.Context(), s.dir, *s.index, []release.Staged{staged})
		must(t, err)
		want(t, run(t, s.dir), findings...)
	}
}
