// Package testlibs compiles tiny libraries for Linux, Windows and macOS, for tests of what reads them.
package testlibs

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// MinGW is the compiler for Windows.
const MinGW = "x86_64-w64-mingw32-gcc"

// Target is a system that libraries are compiled for.
type Target struct {
	Platform matrix.Platform
	compiler string
	flags    []string
}

// The targets. Windows libraries are linked by GNU ld, and macOS ones by lld without an SDK.
var (
	Linux    = Target{matrix.LinuxX64, "gcc", []string{"-fPIC", "-Wl,--no-as-needed"}}
	Musl     = Target{matrix.LinuxMuslX64, "musl-gcc", []string{"-fPIC", "-Wl,--no-as-needed"}}
	LinuxArm = Target{
		matrix.LinuxArm64,
		"clang",
		[]string{"--target=aarch64-linux-gnu", "-fPIC", "-nostdlib", "-fuse-ld=lld"},
	}
	Windows    = Target{matrix.WinX64, MinGW, []string{"-s"}}
	WindowsArm = Target{
		matrix.WinArm64,
		"clang",
		[]string{"--target=aarch64-w64-mingw32", "-nostdlib", "-fuse-ld=lld", "-Wl,--entry=DllMain"},
	}
	Mac      = Target{matrix.OSXArm64, "clang", macFlags("arm64")}
	MacIntel = Target{matrix.OSXX64, "clang", macFlags("x86_64")}
)

func macFlags(arch string) []string {
	return []string{
		"--target=" + arch + "-apple-macos12",
		"-nostdlib",
		"-fuse-ld=lld",
		"-mlinker-version=600",
		"-Wl,-U,dyld_stub_binder",
	}
}

// Name returns the file name that a library of this stem has on the target.
func (g Target) Name(stem string) string {
	switch g.Platform.OS() {
	case "windows":
		return stem + ".dll"
	case "darwin":
		return "lib" + stem + ".dylib"
	}
	return "lib" + stem + ".so"
}

// Library compiles C source into a library at out, which searches its own folder, and returns out.
// more holds flags and the libraries to link against. The file's name is its SONAME or install name.
func (g Target) Library(t testing.TB, out, source string, more ...string) string {
	t.Helper()
	switch g.Platform.OS() {
	case "linux":
		more = append([]string{"-Wl,-rpath,$ORIGIN"}, more...)
	case "darwin":
		more = append([]string{"-Wl,-rpath,@loader_path"}, more...)
	}
	return g.Bare(t, out, source, more...)
}

// Bare is [Target.Library] without a search path, as vendors build theirs.
func (g Target) Bare(t testing.TB, out, source string, more ...string) string {
	t.Helper()
	testkit.OnLinuxX64(t)
	if g.compiler == "clang" {
		testkit.Need(t, "ld.lld")
	}
	flags := append([]string{"-shared"}, g.flags...)
	switch g.Platform.OS() {
	case "linux":
		flags = append(flags, "-Wl,-soname,"+filepath.Base(out))
	case "windows":
		source += "\nint DllMain(void) { return 1; }"
	case "darwin":
		flags = append(flags, "-Wl,-install_name,@rpath/"+filepath.Base(out))
	}
	return testkit.Compile(t, g.compiler, out, source, slices.Concat(flags, more)...)
}

// Must fails the test if any of the errors is not nil.
func Must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// Read returns a file's content.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	Must(t, err)
	return data
}

// Write creates a file with its folder, and returns its path.
func Write(t testing.TB, path string, data []byte) string {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o755))
	return path
}

// Copy copies a file, and returns the copy's path.
func Copy(t testing.TB, to, from string) string {
	t.Helper()
	return Write(t, to, Read(t, from))
}

// Entry is a file of an archive, or a symbolic link if Link is set.
type Entry struct {
	Name string
	Data []byte
	Link string
}

// Entries lists a folder's files, each with prefix before its path.
func Entries(t testing.TB, dir, prefix string) []Entry {
	t.Helper()
	var entries []Entry
	Must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		entry := Entry{Name: prefix + filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))}
		if entry.Link, _ = os.Readlink(path); entry.Link == "" {
			entry.Data = Read(t, path)
		}
		entries = append(entries, entry)
		return nil
	}))
	return entries
}

// Tar returns a tar archive of the entries, whatever their names.
func Tar(t testing.TB, entries ...Entry) []byte {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, entry := range entries {
		header := &tar.Header{Name: entry.Name, Mode: 0o755, Size: int64(len(entry.Data)), Linkname: entry.Link}
		if entry.Link != "" {
			header.Typeflag = tar.TypeSymlink
		}
		Must(t, w.WriteHeader(header))
		_, err := w.Write(entry.Data)
		Must(t, err)
	}
	Must(t, w.Close())
	return out.Bytes()
}

// Zip returns a zip archive of the entries, whatever their names.
func Zip(t testing.TB, entries ...Entry) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, entry := range entries {
		header := &zip.FileHeader{Name: entry.Name, Method: zip.Deflate}
		if entry.Link != "" {
			header.SetMode(fs.ModeSymlink | 0o777)
			entry.Data = []byte(entry.Link)
		}
		file, err := w.CreateHeader(header)
		Must(t, err)
		_, err = file.Write(entry.Data)
		Must(t, err)
	}
	Must(t, w.Close())
	return out.Bytes()
}

// Fat joins thin Mach-O files, as lipo does.
func Fat(t testing.TB, paths ...string) []byte {
	t.Helper()
	const align = 14
	data := make([]byte, 1<<align)
	header := binary.BigEndian.AppendUint32([]byte("\xca\xfe\xba\xbe"), uint32(len(paths)))
	for _, path := range paths {
		thin := Read(t, path)
		for _, field := range []uint32{little.Uint32(thin[4:]), little.Uint32(thin[8:]), uint32(len(data)), uint32(len(thin)), align} {
			header = binary.BigEndian.AppendUint32(header, field)
		}
		data = append(append(data, thin...), make([]byte, -len(thin)&(1<<align-1))...)
	}
	copy(data, header)
	return data
}

// AddDamaged seeds a fuzz test with data and with copies that are damaged in the same ways on every run.
// A plain `go test` thus fuzzes a little.
func AddDamaged(f *testing.F, data []byte, copies int) {
	f.Add(data)
	random := rand.New(rand.NewPCG(1, uint64(copies)))
	for range copies {
		damaged := bytes.Clone(data)
		for range 1 + random.IntN(8) {
			// Most bytes of a small binary are padding, so a change goes beside one that is not.
			at := random.IntN(len(damaged))
			for tries := 0; damaged[at] == 0 && tries < 32; tries++ {
				at = random.IntN(len(damaged))
			}
			damaged[min(at+random.IntN(4), len(damaged)-1)] = []byte{0, 1, 0x7f, 0x80, 0xff, byte(random.Uint32())}[random.IntN(6)]
		}
		f.Add(damaged)
	}
}

// Command runs a tool that must succeed, and returns what it printed.
func Command(t testing.TB, tool string, args ...string) string {
	t.Helper()
	return testkit.Exec(t, exec.CommandContext(t.Context(), testkit.Need(t, tool), args...)).Want(t, 0).Stdout
}
