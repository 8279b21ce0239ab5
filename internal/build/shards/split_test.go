package shards

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func cellsOf(t *testing.T, selectors string) []matrix.Cell {
	t.Helper()
	var cells []matrix.Cell
	for text := range strings.FieldsSeq(selectors) {
		selector, err := matrix.ParseSelector(text)
		if err != nil {
			t.Fatal(err)
		}
		selected, err := selector.Select(matrix.Cells())
		if err != nil {
			t.Fatal(err)
		}
		cells = append(cells, selected...)
	}
	return cells
}

func TestEachCellGetsItsRunnerAndSetup(t *testing.T) {
	for _, c := range []struct {
		cell                            string
		system                          bool
		variable, runner, setup, warned string
	}{
		{cell: "win-x64/vulkan/x64", runner: "ubuntu"},
		{cell: "win-x64/cuda13/x64", runner: "ubuntu"},
		{cell: "win-x64/cuda13/x64", system: true, runner: "windows", warned: "needs the CUDA 13 Toolkit"},
		{cell: "linux-x64/hip/x64", runner: "ubuntu"},
		{cell: "linux-x64/hip/x64", variable: "ROCM_PATH", runner: "ubuntu"},
		{cell: "linux-x64/hip/x64", system: true, runner: "ubuntu", setup: "rocm"},
		{cell: "win-x64/hip/x64", variable: "HIP_PATH", runner: "ubuntu"},
		{cell: "win-x64/hip/x64", runner: "windows", setup: "hip-sdk"},
		{cell: "linux-x64/sycl/x64", runner: "ubuntu"},
		{cell: "win-x64/sycl/x64", runner: "windows", setup: "oneapi"},
		{cell: "osx-arm64/metal", runner: "macos"},
		{cell: "android-arm64/cpu", runner: "ubuntu", setup: "android-ndk"},
	} {
		var said strings.Builder
		split, err := Split(Request{
			Config: &config.Config{},
			Cells:  cellsOf(t, c.cell),
			Count:  1,
			System: c.system,
			IsSet:  func(variable string) bool { return variable == c.variable },
			Say:    func(format string, args ...any) { fmt.Fprintf(&said, format, args...) },
		})
		if err != nil {
			t.Fatal(err)
		}
		shard := split[0]
		if !strings.HasPrefix(shard.Runner, c.runner) || shard.Setup != c.setup ||
			!strings.Contains(said.String(), c.warned) {
			t.Errorf("%s gives %+v, and says %q", c.cell, shard, said.String())
		}
	}
}

// splitByTarget stands in for a launcher that caches any module's device code by target.
type splitByTarget struct {
	launch.Launcher
	targets [][]string
}

func (s splitByTarget) Traits() launch.Traits {
	return launch.Traits{DeviceTargets: s.targets}
}

func TestTheLaunchersDecideWhetherPlatformsShareDeviceCode(t *testing.T) {
	for _, c := range []struct {
		targets       string
		shards, ahead int
	}{
		{"", 2, 0},
		{"a b", 1, 0},
		{"a b c d e f g h i", 1, 3},
	} {
		alone := slices.Collect(slices.Chunk(strings.Fields(c.targets), 1))
		row := func(launch.Tree) launch.Launcher { return splitByTarget{targets: alone} }
		split, err := Split(Request{
			Config:    &config.Config{},
			Cells:     cellsOf(t, "linux-x64/cuda13/x64 win-x64/cuda13/x64"),
			Count:     2,
			Launchers: launch.Table{row},
			Say:       t.Logf,
		})
		if err != nil || len(split) != c.shards || len(split[0].DeviceCode) != c.ahead {
			t.Errorf("with the targets %q: %+v (%v)", c.targets, split, err)
		}
	}
}

func TestTargetsThatShareWorkGoToOneMachine(t *testing.T) {
	groups := [][]string{{"75"}, {"80", "86", "89"}, {}, {"90"}}
	for limit, want := range map[time.Duration]string{
		10:  "[{[75] 90ns} {[80] 90ns} {[86] 90ns} {[89] 90ns} {[90] 90ns}]",
		120: "[{[75] 90ns} {[80 86] 120ns} {[89] 90ns} {[90] 90ns}]",
		200: "[{[75] 90ns} {[80 86 89] 150ns} {[90] 90ns}]",
		300: "[{[75 80 86 89] 240ns} {[90] 90ns}]",
	} {
		var got []string
		for _, b := range batches(groups, 90, limit) {
			got = append(got, fmt.Sprintf("{%v %v}", b.targets, b.cost))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("with the limit %d: %s, want %s", limit, got, want)
		}
	}
}
