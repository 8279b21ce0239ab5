//go:build linux && amd64

package plan

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// newPlanner plans for a Haswell machine with the locked tools, which a plan only names.
func newPlanner(t *testing.T, configuration string) Planner {
	t.Helper()
	dir := testkit.Write(t, t.TempDir(), map[string]string{"ggmlpack.yaml": configuration})
	for _, client := range []string{"micromamba", "pip3"} {
		if err := os.WriteFile(filepath.Join(dir, client), []byte("#!/bin/sh\nexit 1\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	cfg, err := config.Load(filepath.Join(dir, "ggmlpack.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	machine := tools.Machine{Platform: matrix.LinuxX64, GPUs: map[matrix.Backend][]string{matrix.Vulkan: nil}}
	for _, level := range matrix.Levels(machine.Platform) {
		if level.Name == "haswell" {
			machine.Features = level.Features
		}
	}
	finder, err := tools.NewFinder(cfg, machine, dir, t.Logf)
	if err != nil {
		t.Fatal(err)
	}
	return Planner{Config: cfg, Tools: finder, Cache: dir, Parts: cache.Parts{Dir: dir}, Say: t.Logf}
}

func planTiny(t *testing.T, configuration, selectors string) *Plan {
	t.Helper()
	p := newPlanner(t, configuration)
	selection, err := p.Select(t.Context(), []string{selectors})
	if err != nil {
		t.Fatal(err)
	}
	tree, err := source.Get(t.Context(), source.Request{Source: "../testdata/tiny", Cache: p.Cache})
	if err != nil {
		t.Fatal(err)
	}
	planned, err := p.Plan(t.Context(), selection, tree)
	if err != nil {
		t.Fatal(err)
	}
	return planned
}

func short(name string) string { return strings.TrimPrefix(name, "linux-x64/") }

func ids(parts ...*Part) string {
	var names []string
	for _, part := range parts {
		if part != nil {
			names = append(names, short(part.ID))
		}
	}
	return strings.Join(names, " ")
}

func TestSelectors(t *testing.T) {
	const narrow = "{platforms: linux-x64, backends: [cpu, rpc], levels: x64}"
	// A cell that was named outright ends in "!".
	for _, c := range []struct{ configuration, selectors, want string }{
		{narrow, "", "cpu/x64 rpc/x64"},
		{narrow, "linux-x64/rpc/x64,linux-x64/cpu/x64 all", "cpu/x64! rpc/x64!"},
		{narrow, "linux-x64/blas/haswell", "blas/haswell!"},
		{narrow, "host", "cpu/x64!"},
		{"", "host", "cpu/x64! cpu/haswell! vulkan/x64 vulkan/haswell"},
		{"", "HOST/rpc/zen4", "rpc/zen4!"},
	} {
		selection, err := newPlanner(t, c.configuration).Select(t.Context(), []string{c.selectors})
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, cell := range selection.Cells {
			name := short(cell.String())
			if selection.Outright[cell] {
				name += "!"
			}
			names = append(names, name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%q with %q selects %q, want %q", c.selectors, c.configuration, got, c.want)
		}
	}
	_, err := newPlanner(t, "").Select(t.Context(), []string{"linux-x64/metal"})
	testkit.WantError(t, err, "matches nothing", "only macOS has Metal")
}

func TestEachJobNamesItsPartsAndWhatItRestsOn(t *testing.T) {
	for _, c := range []struct{ configuration, selectors, jobs, gives string }{
		{
			"chooser: false",
			"linux-x64/rpc/x64 linux-x64/rpc/haswell",
			"core(), cpu/x64 cpu/haswell(core), rpc(core cpu/x64 cpu/haswell)",
			"core dev cpu/x64 cpu/haswell rpc",
		},
		{
			"{chooser: false, linked: true}",
			"linux-x64/rpc/x64",
			"core(), cpu/x64(core), linked/cpu(core cpu/x64), rpc(core cpu/x64), linked/rpc(core cpu/x64 rpc)",
			"core dev cpu/x64 linked/cpu/x64 linked/cpu rpc linked/rpc",
		},
		{
			"{chooser: true, project: {programs: app}}",
			"linux-x64/cpu/x64",
			"core(chooser), cpu/x64(core), project(core cpu/x64), chooser(core cpu/x64)",
			"core dev cpu/x64 project dev+project chooser",
		},
	} {
		planned := planTiny(t, c.configuration, c.selectors)
		var jobs, gives []string
		for _, job := range planned.Jobs {
			on := job.RestsOn
			restsOn := slices.Concat([]*Part{on.Core}, on.Levels, []*Part{on.Module, on.Chooser})
			jobs = append(jobs, ids(job.Parts...)+"("+ids(restsOn...)+")")
		}
		for _, part := range planned.Gives() {
			gives = append(gives, short(part.ID))
		}
		if strings.Join(jobs, ", ") != c.jobs || strings.Join(gives, " ") != c.gives {
			t.Errorf("%s has the jobs %q, which give %q", c.configuration, jobs, gives)
		}
	}
}

func TestCellsThatAreSkippedForOneReasonShareARow(t *testing.T) {
	const configuration = "{chooser: false, platforms: linux-x64, backends: [cpu, vulkan], levels: [x64, zen4]}"
	want := []Skip{
		{Name: "linux-x64/cpu", Levels: []string{"zen4"}, Reason: "this ggml has no level zen4"},
		{
			Name:     "linux-x64/vulkan",
			Levels:   []string{"x64", "zen4"},
			Reason:   "this ggml has no vulkan backend",
			Outright: true,
		},
	}
	if got := planTiny(t, configuration, "all linux-x64/vulkan/x64").Skipped; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
