package resolve_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// graph lists the imports of each library, by number. It has cycles, and numbers beyond its length are absent files.
type graph [][]int

func name(i int) string { return fmt.Sprintf("l%d.dll", i) }

func call(i int) string { return fmt.Sprintf("zz%d", i) }

// eachGraph runs a test on the same random graphs for every system.
func eachGraph(t *testing.T, absent int, test func(t *testing.T, system systems.System, g graph, random *rand.Rand)) {
	for _, system := range []systems.System{systems.Glibc, systems.Musl, systems.Android, systems.Windows, systems.Darwin} {
		for seed := range uint64(100) {
			random := rand.New(rand.NewPCG(seed, 0))
			g := make(graph, 1+random.IntN(12))
			for i := range g {
				g[i] = random.Perm(len(g) + absent)[:random.IntN(min(4, len(g)+1))]
			}
			test(t, system, g, random)
			if t.Failed() {
				t.Fatalf("%s, seed %d: %v", system, seed, g)
			}
		}
	}
}

// disk lays the graph out in one folder. Each library calls a function of each import; mute does not export its own.
func (g graph) disk(system systems.System, mute int) disk {
	d := disk{}
	for i, imports := range g {
		file := binfile.File{Format: resolve.FormatOf(system), RunPath: []string{"$ORIGIN"}}
		prefix := ""
		if system == systems.Darwin {
			file.RPath = []string{"@loader_path"}
			prefix = "@rpath/"
		}
		if i != mute {
			file.Exports = symbols("", call(i))
		}
		var names []string
		for _, j := range imports {
			names = append(names, prefix+name(j))
			file.Undefined = append(file.Undefined, symbols(prefix+name(j), call(j))...)
		}
		d.add(name(i), file, names...)
	}
	return d
}

// reached returns the libraries that the first one leads to, breadth first.
func (g graph) reached() []int {
	order := []int{0}
	for i := 0; i < len(order); i++ {
		for _, j := range g[order[i]] {
			if j < len(g) && !slices.Contains(order, j) {
				order = append(order, j)
			}
		}
	}
	return order
}

func TestEachReachableLibraryLoadsOnceAndBreadthFirst(t *testing.T) {
	eachGraph(t, 2, func(t *testing.T, system systems.System, g graph, _ *rand.Rand) {
		process := g.disk(system, -1).load(t, system, name(0))
		order := g.reached()
		if !slices.EqualFunc(process.Loaded, order, func(l *resolve.Library, i int) bool { return l.Path == name(i) }) {
			t.Errorf("loaded %s, want %v", outcome(process), order)
			return
		}
		for place, library := range process.Loaded {
			if !slices.EqualFunc(library.Needs, g[order[place]], func(need resolve.Need, j int) bool {
				return need.Missing() == (j >= len(g))
			}) {
				t.Errorf("%s has the wrong imports missing", library.Path)
			}
			if library.Chain()[0] != process.Loaded[0] {
				t.Errorf("the chain of %s starts at %s", library.Path, library.Chain()[0].Path)
			}
		}
	})
}

func TestLoadingAgainChangesNothing(t *testing.T) {
	eachGraph(t, 2, func(t *testing.T, system systems.System, g graph, random *rand.Rand) {
		process := g.disk(system, -1).load(t, system, name(0))
		before := outcome(process)
		again := process.Loaded[random.IntN(len(process.Loaded))]
		if got, err := process.Load(again.Path,
			process.Loaded[0]); got != again || err != nil ||
			outcome(process) != before {
			t.Errorf("%s became %s (%v)", before, outcome(process), err)
		}
	})
}

func TestExactlyTheUsersOfALostExportHaveAGap(t *testing.T) {
	eachGraph(t, 0, func(t *testing.T, system systems.System, g graph, random *rand.Rand) {
		mute := random.IntN(len(g))
		process := g.disk(system, mute).load(t, system, name(0))
		for place, i := range g.reached() {
			gaps := process.Gaps(process.Loaded[place])
			if uses := slices.Contains(g[i],
				mute); uses != (len(gaps) == 1) || len(gaps) > 1 ||
				uses && gaps[0].Provider.Path != name(mute) {
				t.Errorf("without %s, %s has the gaps %+v", call(mute), name(i), gaps)
			}
		}
	})
}
