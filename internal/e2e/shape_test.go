package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestTheArchitecturePageShowsEveryStage(t *testing.T) {
	page := string(must(os.ReadFile(filepath.Join(testkit.Root(), "docs", "architecture.md")))(t))
	folders := must(os.ReadDir(filepath.Join(testkit.Root(), "internal")))(t)
	if len(folders) > 21 {
		t.Errorf("%d folders lie directly under internal; put a new package under its stage", len(folders))
	}
	for _, folder := range folders {
		if !strings.Contains(page, "`"+folder.Name()+"`") && !strings.Contains(page, "`"+folder.Name()+"/") {
			t.Errorf("docs/architecture.md does not describe internal/%s", folder.Name())
		}
	}
}
