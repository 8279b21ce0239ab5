package loader_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func forTarget(whole bundles.Part, target string) bundles.Part {
	part := whole
	part.Kind = bundles.KindBackendTarget
	part.Of = whole.ID
	part.Target = target
	part.ID = release.PartID(part)
	return part
}

func cudaModules(parts []loader.Part) (ids []string) {
	for _, part := range parts {
		if id, ok := strings.CutPrefix(part.ID, "linux-x64/cuda13"); ok && id != "/runtime" {
			ids = append(ids, "cuda13"+id)
		}
	}
	return ids
}

func TestACardGetsTheTargetThatItsDriverWouldTake(t *testing.T) {
	const targets = "sm_75 sm_80 sm_86 sm_120a compute_80 compute_90"
	index := wholeIndex(t, matrix.LinuxX64)
	at := slices.IndexFunc(index.Parts, func(part bundles.Part) bool { return part.ID == "linux-x64/cuda13" })
	index.Parts[at].Requires = []bundles.Requirement{gpuTargets(targets)}
	for target := range strings.FieldsSeq(targets) {
		index.Parts = append(index.Parts, forTarget(index.Parts[at], target))
	}
	for cards, want := range map[string]string{
		"sm_86":                    "[cuda13/sm_86]",
		"sm_89":                    "[cuda13/sm_86]",
		"sm_86 sm_89":              "[cuda13/sm_86]",
		"sm_100":                   "[cuda13/compute_90]",
		"sm_120":                   "[cuda13/sm_120a]",
		"sm_75 sm_86":              "[cuda13]",
		"sm_86 CUDA_FORCE_PTX_JIT": "[cuda13/compute_80]",
	} {
		driver := host.Driver{API: host.CUDA, State: host.Ready, Version: "13.2"}
		h := withDevices(t, host.CUDA)
		h.Variables = map[string]string{}
		for i, word := range strings.Fields(cards) {
			if strings.HasPrefix(word, "sm_") {
				driver.Devices = append(driver.Devices, host.Device{Index: i, Name: word, Type: host.Discrete, Target: word})
			} else {
				h.Variables[word] = "1"
			}
		}
		h.Drivers = []host.Driver{driver}
		choice, err := loader.Choose(index, h, loader.Only(matrix.CUDA13))
		must(t, err)
		equal(t, cards, cudaModules(choice.Parts), want)
	}
}

// dividedRelease has the stand-in cuda13 module once more for each of its targets.
func (k kit) dividedRelease(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(k.gpuRelease())))
	base, err := release.Open(dir)
	must(t, err)
	whole, _ := base.Index.Part("linux-x64/cuda13")
	var staged []release.Staged
	for _, target := range []string{"sm_89", "sm_90"} {
		part, err := release.Stage(t.TempDir(), forTarget(whole, target), []release.Input{
			{Path: "libggml-cuda.so", Role: bundles.RoleModule, Source: k.path("cuda13", "libggml-cuda.so")},
			{Path: "target.txt", Role: bundles.RoleData, Data: []byte(target)},
		})
		must(t, err)
		staged = append(staged, part)
	}
	_, err = release.Add(t.Context(), dir, *base.Index, staged)
	must(t, err)
	return dir
}

func TestOnlyTheModuleForTheCardsIsFetched(t *testing.T) {
	m := newMachine(t, hopper, "")
	s := newSite(t)
	s.publish(m.dividedRelease(t))
	start := func(cards, want string, flags ...string) {
		t.Helper()
		t.Setenv("CUDA_STANDIN", cards)
		equal(t, cards, cudaModules(run(t, 0, append([]string{"devices", s.URL}, flags...)...).Parts), want)
	}
	start(hopper, "[cuda13/sm_90]")
	equal(t, "downloads: the module and its runtime", s.count("cuda13"), 2)
	start(ada, "[cuda13/sm_89]")
	start(hopper+";"+ada, "[cuda13]")
	start(hopper, "[cuda13/sm_90]", "--offline")

	dir := filepath.Join(t.TempDir(), "app")
	testkit.Ggmlpack(t, "install", s.URL, dir).Want(t, 0)
	_, err := os.Stat(filepath.Join(dir, "target.txt"))
	equal(t, "an installed folder has the whole module", os.IsNotExist(err), true)

	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	s.remove("*sm_90*")
	start(hopper, "[cuda13]")
	// The whole module is stored now, and serves the next card too.
	start(ada, "[cuda13]")
}
