package loader_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// BenchmarkCalls times each call on a warm store, with the release in GGMLPACK_TEST_RELEASE served on loopback.
// Each also reports its time against that of Prepare, which is what every start does.
func BenchmarkCalls(b *testing.B) {
	from := benchRelease(b)
	ctx := b.Context()
	source, err := loader.Locate(standin.Serve(b, http.FileServer(http.Dir(from))).URL)
	must(b, err)
	opened, err := release.Open(from)
	must(b, err)
	machine, err := host.Describe(ctx, host.Everything())
	must(b, err)
	rt, err := loader.OpenSource(ctx, source, quiet)
	must(b, err)
	folder := filepath.Join(b.TempDir(), "installed")
	hasVulkan := slices.ContainsFunc(opened.Index.Bundles, func(bundle bundles.Bundle) bool {
		return bundle.Backend == matrix.Vulkan
	})
	failure := func(_ any, err error) error { return err }

	var prepare time.Duration
	for _, call := range []struct {
		name string
		run  func() error
	}{
		{"Prepare", func() error { return failure(loader.Prepare(ctx, source, quiet)) }},
		{"Prepare-offline", func() error { return failure(loader.Prepare(ctx, source, quiet, loader.Offline())) }},
		{"OpenSource", func() error { return failure(loader.OpenSource(ctx, source, quiet)) }},
		{"Pick", func() error { return failure(loader.Pick(ctx, source, quiet)) }},
		{"Choose", func() error { return failure(loader.Choose(opened.Index, machine)) }},
		{"CheckUpdate", func() error { return failure(loader.CheckUpdate(ctx, source, quiet)) }},
		{"Update", func() error { return failure(loader.Update(ctx, source, quiet)) }},
		{"Versions", func() error { return failure(loader.Versions(ctx, source)) }},
		{"PinVersion", func() error { return loader.PinVersion(ctx, source, opened.Index.Version) }},
		{"ClearCrash", func() error { return loader.ClearCrash(ctx, source, matrix.Vulkan, quiet) }},
		{"Report", func() error { return failure(loader.Report(ctx, source, quiet)) }},
		{"Install", func() error { return failure(loader.Install(ctx, source, folder, quiet)) }},
		{"Prune", func() error { return failure(loader.Prune(time.Hour)) }},
		{"Place", func() error { return failure(rt.Place("cpu")) }},
		{"Check", func() error { return failure(rt.Check(ctx)) }},
	} {
		b.Run(call.name, func(b *testing.B) {
			testkit.Only(b, hasVulkan || call.name != "ClearCrash", "the release has no Vulkan to leave out")
			must(b, call.run())
			for b.Loop() {
				must(b, call.run())
			}
			each := b.Elapsed() / time.Duration(b.N)
			if call.name == "Prepare" {
				prepare = each
			}
			if prepare > 0 {
				b.ReportMetric(each.Seconds()/prepare.Seconds(), "of-Prepare")
			}
		})
	}
}
