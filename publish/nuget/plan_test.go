package nuget

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestAnUnknownPlatformIsRefused(t *testing.T) {
	if _, err := groupsOf(
		&bundles.Index{Bundles: []bundles.Bundle{{Platform: "linux-ppc64", Backend: matrix.CPU}}},
		"Ggml",
	); err == nil {
		t.Error("an unknown platform was packed")
	}
}
