package binfile_test

import (
	"bytes"
	"debug/elf"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

var targets = []testlibs.Target{testlibs.Linux, testlibs.LinuxArm, testlibs.Windows, testlibs.WindowsArm, testlibs.Mac}

func build(t testing.TB, target testlibs.Target, flags ...string) string {
	dir := t.TempDir()
	dep := target.Library(t, filepath.Join(dir, target.Name("dep")), "int work(void) { return 1; }")
	return target.Library(t, filepath.Join(dir, target.Name("user")),
		"int work(void); int use(void) { return work(); }", append(flags, dep)...)
}

func read(data []byte) (*binfile.File, error) {
	return binfile.Read(bytes.NewReader(data), int64(len(data)))
}

func TestEachFormatGivesTheSameFacts(t *testing.T) {
	for _, target := range targets {
		file, err := binfile.Open(build(t, target))
		testlibs.Must(t, err)
		prefix := ""
		underscore := ""
		paths := map[string][]string{"linux": {"$ORIGIN"}, "darwin": {"@loader_path"}}[target.Platform.OS()]
		if file.Format == binfile.MachO {
			prefix = "@rpath/"
			underscore = "_"
		}
		if file.Kind != binfile.Library || file.Arch != target.Platform.Arch() || file.Name != prefix+target.Name("user") ||
			!slices.Contains(file.ImportNames(), prefix+target.Name("dep")) || !slices.Equal(file.SearchPaths(), paths) ||
			!file.Exported(
				"use",
			) || file.Exported("work") || !slices.ContainsFunc(file.Undefined, func(s binfile.Symbol) bool { return s.Name == underscore+"work" }) {
			t.Errorf("%s: %+v", target.Platform, file)
		}
	}
}

func TestTheCLibraryReadsAsTheStandardLibraryReadsIt(t *testing.T) {
	const path = "/lib/x86_64-linux-gnu/libm.so.6"
	testkit.OnLinuxX64(t)
	if _, err := os.Stat(path); err != nil {
		testkit.Lacks(t, path)
	}
	reference, err := elf.NewFile(bytes.NewReader(testlibs.Read(t, path)))
	testlibs.Must(t, err)
	symbols, err := reference.DynamicSymbols()
	file, openErr := binfile.Open(path)
	testlibs.Must(t, err, openErr)
	var want, got []string
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF || elf.ST_BIND(s.Info) != elf.STB_WEAK {
			want = append(want, s.Name+"@"+s.Version+" "+s.Library)
		}
	}
	for _, s := range slices.Concat(file.Exports, file.Undefined) {
		got = append(got, s.Name+"@"+s.Version+" "+s.Library)
	}
	slices.Sort(want)
	slices.Sort(got)
	if len(got) < 1000 || !slices.Equal(got, want) {
		t.Errorf("%d symbols differ from debug/elf's %d", len(got), len(want))
	}
}

func TestSectionHeadersAreNotNeeded(t *testing.T) {
	for _, style := range []string{"gnu", "sysv"} {
		data := testlibs.Read(t, build(t, testlibs.Linux, "-Wl,--hash-style="+style))
		whole, err := read(data)
		clear(data[40:48])
		stripped, strippedErr := read(data)
		testlibs.Must(t, err, strippedErr)
		whole.Sections = nil
		whole.NoSectionTable = true
		if !reflect.DeepEqual(whole, stripped) {
			t.Errorf("%s: %+v differs from %+v", style, stripped, whole)
		}
	}
}

func TestAFileThatIsCutShortIsAnError(t *testing.T) {
	for _, target := range []testlibs.Target{testlibs.Linux, testlibs.Windows, testlibs.Mac} {
		data := testlibs.Read(t, build(t, target))
		for size := 4; size < len(data); size += 97 {
			if _, err := read(data[:size]); err == nil || errors.Is(err, binfile.ErrNotBinary) {
				t.Fatalf("%s cut to %d of %d bytes: %v", target.Platform, size, len(data), err)
			}
		}
	}
	if _, err := read([]byte("\xca\xfe\xba\xbe\x00\x00\x00\x41 a Java class")); !errors.Is(err, binfile.ErrNotBinary) {
		t.Error(err)
	}
}

func FuzzRead(f *testing.F) {
	for _, target := range targets {
		testlibs.AddDamaged(f, testlibs.Read(f, build(f, target)), 500)
	}
	testlibs.AddDamaged(f, testlibs.Fat(f, build(f, testlibs.Mac), build(f, testlibs.MacIntel)), 100)
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := read(data)
		if err != nil {
			return
		}
		for _, slice := range file.Slices() {
			for _, section := range slice.Sections {
				if section.Offset < 0 || section.Size < 0 || section.Offset+section.Size > int64(len(data)) {
					t.Fatalf("%+v lies outside the file", section)
				}
			}
		}
	})
}
