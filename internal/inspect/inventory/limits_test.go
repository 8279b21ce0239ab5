package inventory

import (
	"archive/tar"
	"bytes"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestLimits(t *testing.T) {
	entries := []testlibs.Entry{{Name: "a", Data: make([]byte, 100)}, {Name: "b", Data: make([]byte, 100)}}
	for _, data := range [][]byte{testlibs.Tar(t, entries...), testlibs.Zip(t, entries...)} {
		path := testlibs.Write(t, filepath.Join(t.TempDir(), "x"), data)
		if tree, err := Read(t.Context(), path,
			Limits{FileBytes: 100, TotalBytes: 200, Entries: 2, Depth: 1, KeptBytes: 6}); err != nil ||
			len(tree.Files()) != 2 {
			t.Fatalf("at the limits: %v", err)
		}
		for message, limits := range map[string]Limits{
			"99 B for one file":  {99, 200, 2, 1, 6},
			"limit of 199 B":     {100, 199, 2, 1, 6},
			"limit of 1 entries": {100, 200, 1, 1, 6},
			"deeper":             {100, 200, 2, 0, 6},
			"symbol tables":      {100, 200, 2, 1, 5},
		} {
			_, err := Read(t.Context(), path, limits)
			testkit.WantError(t, err, message)
		}
	}
}

func TestAHugeEntryIsRefusedBeforeItIsUnpacked(t *testing.T) {
	var header bytes.Buffer
	testlibs.Must(t, tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "libbig.so", Size: 1 << 34}))
	_, err := Read(t.Context(), testlibs.Write(t, filepath.Join(t.TempDir(), "x"), header.Bytes()), DefaultLimits())
	testkit.WantError(t, err, "libbig.so", "8.0 GB")
}

func TestALargeLibraryIsReadThroughAScratchFile(t *testing.T) {
	dir := t.TempDir()
	scratch := t.TempDir()
	testlibs.Linux.Library(t, filepath.Join(dir, "libbig.so"), "const char bulk[9 << 20] = {1};")
	path := testlibs.Write(t, filepath.Join(t.TempDir(), "x"), testlibs.Tar(t, testlibs.Entries(t, dir, "")...))
	t.Setenv("TMPDIR", scratch)
	tree, err := Read(t.Context(), path, DefaultLimits())
	if err != nil || !tree.At("libbig.so").Binary.Exports("bulk") || len(testlibs.Entries(t, scratch, "")) > 0 {
		t.Fatalf("%v, and %v is left", err, testlibs.Entries(t, scratch, ""))
	}
	t.Setenv("TMPDIR", filepath.Join(scratch, "absent"))
	_, err = Read(t.Context(), path, DefaultLimits())
	testkit.WantError(t, err, "set TMPDIR")
}
