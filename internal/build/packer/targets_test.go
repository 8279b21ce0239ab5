package packer

import (
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func newPacker(t *testing.T, cfg *config.Config) Packer {
	return Packer{Config: cfg, Parts: cache.Parts{Dir: t.TempDir()}, Progress: ui.New(io.Discard)}
}

func TestAModuleIsDividedByTargetAndEachIsSigned(t *testing.T) {
	code := map[string]string{}
	for _, name := range []string{"compute_75", "compute_90"} {
		for i := range 300 {
			code[name] += fmt.Sprintf("// %x\n", cache.Inputs{name: fmt.Sprint(i)}.Key())
		}
	}
	for _, target := range []testlibs.Target{testlibs.Linux, testlibs.Windows} {
		path := target.Library(t, filepath.Join(t.TempDir(), target.Name("ggml-cuda")),
			"int ggml_backend_init(void) { return 0; }"+testlibs.Embed(target, ".nv_fatbin", testlibs.FatbinOfPTX(code)))
		p := newPacker(t, &config.Config{Sign: []string{"sh", "-c", `echo signed >>"$0"`, "{file}"}})
		files, err := p.Sign(t.Context(), target.Platform,
			[]release.Input{{Path: filepath.Base(path), Role: bundles.RoleModule, Source: path}})
		testlibs.Must(t, err)
		whole, err := p.Archive(
			bundles.Part{Kind: bundles.KindBackend, Platform: target.Platform, Backend: matrix.CUDA13},
			files,
		)
		testlibs.Must(t, err)
		parts, err := p.archiveModuleTargets(t.Context(), whole.Part, files, path)
		if err != nil || len(parts) != 2 {
			t.Fatalf("%s: %v, %v", target.Platform, parts, err)
		}
		for _, part := range parts {
			got := fmt.Sprint(part.ID, collect.GPUTargetsOf(part.Part), part.Files[0].Size)
			want := fmt.Sprint(whole.ID+"/"+part.Target, []string{part.Target}, whole.Files[0].Size)
			if got != want || part.Archive.Size > whole.Archive.Size*3/4 {
				t.Errorf("got %s in %d bytes, want %s in less than %d", got, part.Archive.Size, want, whole.Archive.Size)
			}
		}
	}
}

func TestARuntimesKernelsAreDividedByTarget(t *testing.T) {
	targets := []bundles.GPUTarget{{Name: "gfx1100"}, {Name: "gfx12-generic"}}
	module := bundles.Part{
		Backend:  matrix.HIP,
		Requires: []bundles.Requirement{{Type: bundles.RequireGPUTargets, Targets: targets}},
	}
	whole := bundles.Part{
		ID:       "linux-x64/hip/runtime",
		Kind:     bundles.KindRuntime,
		Platform: matrix.LinuxX64,
		Backend:  matrix.HIP,
	}
	var files []release.Input
	for _, name := range []string{"all.dat", "k_gfx1100.co", "k_gfx1200.co", "gfx1201/k.co"} {
		files = append(files, release.Input{Path: name, Role: bundles.RoleData, Data: []byte(name)})
	}
	parts, err := newPacker(t, nil).archiveRuntimeTargets(module, whole, files)
	testlibs.Must(t, err)
	got := map[string][]string{}
	for _, part := range parts {
		for _, file := range part.Files {
			got[part.Target] = append(got[part.Target], file.Path)
		}
	}
	if want := "map[gfx1100:[all.dat k_gfx1100.co] gfx12-generic:[all.dat k_gfx1200.co gfx1201/k.co]]"; fmt.Sprint(
		got,
	) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
