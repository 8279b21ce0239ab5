package wheel

import (
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

func TestCollides(t *testing.T) {
	ours := pkgfile.Package{Artifact: publish.Artifact{Name: "my_app-1.10.0rc1-py3-none-manylinux_2_17_x86_64.whl"}}
	for name, want := range map[string]bool{
		"my_app-1.10.0rc1-py3-none-manylinux_2_28_x86_64.whl":      true,
		"My.App-1.10.0rc1-2-cp312-cp312-manylinux_2_17_x86_64.whl": true,
		"my_app-1.10rc1-py3-none-win_amd64.whl":                    true,
		"my_app-1.10.0.0RC01+fix-py3-none-win_amd64.whl":           true,
		"my_app-1.10.0rc1-py3-none-win_amd64.whl":                  false,
		"my_app-1.10.0rc1-py3-none-musllinux_1_2_x86_64.whl":       false,
		"my_app-1.1rc1-py3-none-manylinux_2_17_x86_64.whl":         false,
		"my_app-1.10.0-py3-none-manylinux_2_17_x86_64.whl":         false,
		"my_app_cuda-1.10.0rc1-py3-none-manylinux_2_17_x86_64.whl": false,
		"my_app-1.10.0rc1.tar.gz":                                  false,
	} {
		if collides(ours, name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestCheckPyPI(t *testing.T) {
	now := time.Date(2027, time.March, 20, 0, 0, 0, 0, time.UTC)
	holding := func(version string, size int64, days int) *project {
		name := "app-" + version + "-py3-none-win_amd64.whl"
		return &project{Files: []projectFile{{Name: name, Size: size, Uploaded: now.AddDate(0, 0, -days)}}}
	}
	for _, c := range []struct {
		projects, version string
		size              int64
		existing          *project
		says              string
	}{
		{"app a b c", "1.0", largestFile, nil, ""},
		{"app app a b c d", "1.0", 1, holding("1.0", 1, 13), ""},
		{"app", "1.0", 1, holding("0.9", 1, 400), ""},
		{"app a b c d", "1.0", 1, nil, "would create 5"},
		{"app", "1.0+local", 1, nil, "no local version"},
		{"app", "1.0", largestFile + 1, nil, "--max-size"},
		{"app", "1.0", 1, holding("1.0", 1, 15), "after 14 days"},
		{"app app", "1.0", 2, holding("0.9", largestProject-3, 1), "delete old versions"},
	} {
		var missing []pkgfile.Package
		for id := range strings.FieldsSeq(c.projects) {
			missing = append(missing, pkgfile.Package{Artifact: publish.Artifact{Size: c.size}, ID: id, Version: c.version})
		}
		err := checkPyPI(missing, map[string]*project{"app": c.existing}, largestFile, now)
		if (err == nil) != (c.says == "") || err != nil && !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}
