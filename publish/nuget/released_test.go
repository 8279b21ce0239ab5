package nuget

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
)

// Any change here would make a release that is already published count as other content.
func TestABackendWithoutTheChooserKeepsItsTargets(t *testing.T) {
	module := bundles.Part{
		ID:       "m",
		Kind:     bundles.KindBackend,
		Platform: matrix.WinX64,
		Files:    []bundles.File{{Path: "ggml-rpc.dll", SHA256: "abc"}},
	}
	groups, err := groupsOf(
		&bundles.Index{
			Parts:   []bundles.Part{{ID: "c", Kind: bundles.KindCore, Platform: matrix.WinX64}, module},
			Bundles: []bundles.Bundle{{Platform: matrix.WinX64, Backend: matrix.RPC, Parts: []string{"c", "m"}}},
		},
		"G",
	)
	if err != nil {
		t.Fatal(err)
	}
	const want = `<?xml version="1.0" encoding="UTF-8"?>
<Project>
  <ItemGroup>
    <GgmlpackBackend Include="G.Backend.Rpc" Platforms="win-x64"></GgmlpackBackend>
    <GgmlpackFile Include="$(MSBuildThisFileDirectory)../runtimes/win-x64/ggml/ggml-rpc.dll" Platform="win-x64" Path="ggml-rpc.dll" Sha256="abc" Visible="false"></GgmlpackFile>
  </ItemGroup>
</Project>`
	w := &writer{rel: &publish.Release{Index: &bundles.Index{}}}
	if got := string(w.targets(groups[1].whole()[0])); got != want {
		t.Errorf("got\n%s", got)
	}
}
