package release_test

import (
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// buildInto replaces the release in dir with one whose core and symbols hold the text.
func buildInto(t *testing.T, dir, version, text string) *release.Release {
	t.Helper()
	stage := func(kind bundles.Kind, name string, role bundles.Role) release.Staged {
		part := bundles.Part{Kind: kind, Platform: matrix.LinuxX64, ABI: bundles.ABI{Compiler: "gnu"}}
		if kind == bundles.KindLevel {
			part.Level = "x64"
		}
		staged, err := release.Stage(t.TempDir(), part, []release.Input{{Path: name, Role: role, Data: []byte(text)}})
		must(t, err)
		return staged
	}
	core := stage(bundles.KindCore, "libggml.so", bundles.RoleLibrary)
	symbols := stage(bundles.KindCore, "libggml.so.debug", bundles.RoleData)
	core.Symbols = &bundles.Symbols{Archive: symbols.Archive, Files: symbols.Files}
	core.SymbolsPath = symbols.ArchivePath
	level := stage(bundles.KindLevel, "libggml-cpu-x64.so", bundles.RoleModule)
	head := bundles.Index{Name: "ggml", Version: version, GGML: bundles.Source{Version: "1.1.1"}}
	built, err := release.Replace(t.Context(), dir, head, []release.Staged{core, level})
	must(t, err)
	return built
}

func TestSymbolsOutliveABuildUntilTheyArePacked(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "dist")
	wantKept := func(current *release.Release, count int) []*release.Release {
		t.Helper()
		earlier, err := current.EarlierSymbols()
		if err != nil || len(earlier) != count {
			t.Fatalf("%d releases are kept, want %d: %v", len(earlier), count, err)
		}
		for _, kept := range earlier {
			for _, part := range kept.Index.Parts {
				if symbols, has := kept.Staged(
					part,
				).StagedSymbols(); has &&
					(!symbols.Intact() || !kept.Staged(part).Intact()) {
					t.Errorf("%s of %s is lost", part.ID, kept.Index.Version)
				}
			}
		}
		return earlier
	}
	buildInto(t, dir, "1.0", "a first try")
	published := buildInto(t, dir, "1.0", "published")
	wantKept(published, 0)
	must(t, published.KeepSymbols())
	wantKept(buildInto(t, dir, "1.0", "copied to a server by hand"), 1)
	packed := buildInto(t, dir, "2.0", "packed")
	must(t, packed.MarkSymbolsPacked(wantKept(packed, 2)))
	wantKept(buildInto(t, dir, "3.0", "next"), 0)
}
