package resolve_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

func TestWhichSearchPathsAreInherited(t *testing.T) {
	sub := []string{"$ORIGIN/sub"}
	const found, lost = "top sub/mid sub/leaf", "top sub/mid !leaf"
	for name, c := range map[string]struct {
		system   systems.System
		top, mid binfile.File
		want     string
	}{
		"glibc inherits RPATH":          {systems.Glibc, binfile.File{RPath: sub}, binfile.File{}, found},
		"glibc keeps RUNPATH to itself": {systems.Glibc, binfile.File{RunPath: sub}, binfile.File{}, lost},
		"RUNPATH switches RPATH off":    {systems.Glibc, binfile.File{RPath: sub}, binfile.File{RunPath: []string{}}, lost},
		"musl inherits RUNPATH":         {systems.Musl, binfile.File{RunPath: sub}, binfile.File{}, found},
		"Android reads no RPATH":        {systems.Android, binfile.File{RPath: sub}, binfile.File{}, "top !mid"},
		"an absolute path is not ours":  {systems.Glibc, binfile.File{RPath: []string{"/sub", "sub"}}, binfile.File{}, "top !mid"},
	} {
		d := disk{}
		d.add("top", c.top, "mid")
		d.add("sub/mid", c.mid, "leaf")
		d.add("sub/leaf", binfile.File{})
		if got := outcome(d.load(t, c.system, "top")); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestALibraryForAnotherMachineIsPassedOver(t *testing.T) {
	d := disk{}
	d.add("top", binfile.File{RunPath: []string{"$ORIGIN/a", "$ORIGIN/b"}}, "dep", "only")
	d.add("a/dep", binfile.File{Arch: "arm64"})
	d.add("b/dep", binfile.File{})
	d.add("a/only", binfile.File{Arch: "arm64"})
	process := d.load(t, systems.Glibc, "top")
	if got := outcome(process); got != "top b/dep !only" {
		t.Fatal(got)
	}
	if need := process.Loaded[0].Needs[1]; !errors.Is(need.Refused[0].Err, resolve.ErrWrongTarget) ||
		!slices.Equal(need.Searched, []string{"a", "b"}) {
		t.Errorf("%+v", need)
	}
}

func TestWindowsFollowsForwardedExportsInAnyCase(t *testing.T) {
	d := disk{}
	d.add("top.dll", binfile.File{Format: binfile.PE, Undefined: symbols("FRONT.dll", "kept", "lost")}, "FRONT.dll")
	d.add(
		"front.dll",
		binfile.File{
			Format:  binfile.PE,
			Exports: []binfile.Symbol{{Name: "kept", Forward: "back.real"}, {Name: "lost", Forward: "back.gone"}},
		},
	)
	d.add("back.dll", binfile.File{Format: binfile.PE, Exports: symbols("", "real")})
	process := d.load(t, systems.Windows, "top.dll")
	if gaps := process.Gaps(process.Loaded[0]); outcome(process) != "top.dll FRONT.dll back.dll" || len(gaps) != 1 ||
		gaps[0].Symbol.Name != "lost" {
		t.Errorf("%s: %+v", outcome(process), gaps)
	}
}

func TestDyldSearchesAlongTheChainAndSeesReexports(t *testing.T) {
	d := disk{}
	d.add(
		"top",
		binfile.File{Format: binfile.MachO, RPath: []string{"@loader_path/lib"}, Undefined: symbols("@rpath/mid", "_deep")},
		"@rpath/mid")
	d.add("lib/mid",
		binfile.File{Format: binfile.MachO, Imports: []binfile.Import{{Name: "@rpath/leaf", Reexported: true}}})
	d.add("lib/leaf", binfile.File{Format: binfile.MachO, Exports: symbols("", "_deep")})
	process := d.load(t, systems.Darwin, "top")
	if gaps := process.Gaps(process.Loaded[0]); outcome(process) != "top lib/mid lib/leaf" || len(gaps) != 0 {
		t.Errorf("%s: %+v", outcome(process), gaps)
	}
}

func TestOnlyGlibcMindsSymbolVersions(t *testing.T) {
	for system, want := range map[systems.System]int{systems.Glibc: 1, systems.Musl: 0} {
		d := disk{}
		d.add(
			"top",
			binfile.File{
				RunPath:   []string{"$ORIGIN"},
				Imports:   []binfile.Import{{Name: "dep", Versions: []string{"V2"}}},
				Undefined: symbols("dep", "work@V2"),
			},
		)
		d.add("dep", binfile.File{Versions: []string{"V1"}, Exports: symbols("", "work@V1")})
		process := d.load(t, system, "top")
		if gaps := process.Gaps(process.Loaded[0]); len(gaps) != want {
			t.Errorf("%s: %+v", system, gaps)
		}
	}
}
