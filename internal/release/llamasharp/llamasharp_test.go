package llamasharp

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestAFolderWithALowerLevelIsAnnounced(t *testing.T) {
	for built, want := range map[string]string{
		"x64":                              "avx avx2 avx512",
		"x64 haswell":                      "avx avx512",
		"x64 sandybridge haswell skylakex": "",
	} {
		index := &bundles.Index{}
		for level := range strings.FieldsSeq(built) {
			index.Bundles = append(index.Bundles,
				bundles.Bundle{Platform: matrix.WinX64, Backend: matrix.CPU, Variant: bundles.Linked + "-" + level})
		}
		var folders []string
		slots, err := Slots(index, func(format string, args ...any) {
			folders = append(folders, path.Base(strings.Fields(fmt.Sprintf(format, args...))[1]))
		})
		if got := strings.Join(folders, " "); err != nil || len(slots) != 4 || got != want {
			t.Errorf("with %s, %d folders and warnings of %q: %v", built, len(slots), got, err)
		}
	}
}
