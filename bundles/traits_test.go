package bundles_test

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
)

func TestStoredTraitsKeepTheirKeys(t *testing.T) {
	index, err := bundles.Parse(
		[]byte(`{"format": 1, "name": "ggml", "version": "1", "bundles": [{"platform": "win-x64", "backend": "acme2",
		"driver": "npu", "priority": -150, "on_request": true, "family": "acme", "registry": "Tensile"}]}`),
	)
	want := bundles.Traits{Driver: "npu", Priority: -150, OnRequest: true, Family: "acme", Registry: "Tensile"}
	if err != nil || index.Bundles[0].Traits != want {
		t.Fatalf("got %+v (%v)", index, err)
	}
}
