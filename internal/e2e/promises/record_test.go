package promises

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

var recordAs = flag.String("record", "", "also record this checkout as the release of this `name`")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// records returns the named file or folder of each release. With -record, it first writes files as the new one's.
func records(t *testing.T, name string, files func() map[string]string) []string {
	t.Helper()
	if *recordAs != "" {
		path := filepath.Join("testdata", *recordAs, name)
		if _, err := os.Stat(path); err == nil {
			t.Fatalf("%s exists, and the record of a release never changes", path)
		}
		testkit.Write(t, path, files())
	}
	paths, err := filepath.Glob(filepath.Join("testdata", "*", name))
	if len(paths) == 0 {
		t.Fatalf("no release has a record called %s (%v)", name, err)
	}
	return paths
}

// wantAllReleased fails for each recorded line that is not among those offered now.
func wantAllReleased(t *testing.T, name string, offered []string) {
	t.Helper()
	slices.Sort(offered)
	for _, path := range records(t, name, func() map[string]string {
		return map[string]string{"": strings.Join(slices.Compact(offered), "\n") + "\n"}
	}) {
		text, err := os.ReadFile(path)
		check(t, err)
		for line := range strings.Lines(string(text)) {
			line = strings.TrimSpace(line)
			if !slices.Contains(offered, line) {
				t.Errorf("%s: %q was released, and is gone or changed", path, line)
			}
		}
	}
}
