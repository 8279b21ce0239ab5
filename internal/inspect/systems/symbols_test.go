package systems_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/published"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

var update = flag.Bool("update", false, "write the tables again from the packages")

var definedSymbol = regexp.MustCompile(`(?m)^\S+ [^UAwv] ([^@\s]+)(?:@+(\S+))?$`)

// exports adds what nm finds in the libraries under dir, each name with its oldest version.
func exports(t *testing.T, oldest map[string]string, dir string, system systems.System, table systems.Table) {
	for file := range strings.Lines(testlibs.Command(t, "find", dir, "-name", "*.so*", "-xtype", "f")) {
		file = strings.TrimSpace(file)
		if tableOf(system, filepath.Base(file)) != table {
			continue
		}
		for _, match := range definedSymbol.FindAllStringSubmatch(testlibs.Command(t, "llvm-nm", "-D", file), -1) {
			name := match[1]
			version := match[2]
			_, number := systems.SplitVersion(version)
			_, old := systems.SplitVersion(oldest[name])
			if _, seen := oldest[name]; version != "GLIBC_PRIVATE" && name != version &&
				(!seen || base.CompareVersions(number, old) < 0) {
				oldest[name] = version
			}
		}
	}
}

// tableOf leaves out the linker scripts that are named like musl's libraries.
func tableOf(system systems.System, name string) systems.Table {
	if system == systems.Musl && name != "libc.so" {
		return "none"
	}
	return systems.TableOf(system, name)
}

func format(oldest map[string]string) string {
	newest := map[string]string{}
	for _, version := range oldest {
		if family, number := systems.SplitVersion(version); base.CompareVersions(number, newest["#"+family]) > 0 {
			newest["#"+family] = number
		}
	}
	maps.Copy(newest, oldest)
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(newest)) {
		fmt.Fprintln(&text, strings.TrimSpace(name+" "+newest[name]))
	}
	return text.String()
}

// musl 1.2.4 dropped its names with "64" but still answers for them, so the release before counts too.
func TestTablesMatchThePackages(t *testing.T) {
	testkit.Full(t)
	for _, c := range []struct {
		file, name string
		system     systems.System
		table      systems.Table
	}{
		{"glibc", "libc6", systems.Glibc, systems.GlibcSymbols}, {"musl", "musl", systems.Musl, systems.MuslSymbols},
		{"libstdcxx", "libstdc++6", systems.Glibc, systems.LibstdcxxSymbols}, {"libgcc", "libgcc-s1", systems.Glibc, systems.LibgccSymbols},
	} {
		oldest := map[string]string{}
		for _, from := range [][2]string{{"trixie", "amd64"}, {"trixie", "arm64"}, {"bookworm", "amd64"}} {
			exports(t, oldest, published.Unpack(t, published.Debian(t, from[0], from[1], c.name), t.TempDir()),
				c.system, c.table)
		}
		if c.table == systems.GlibcSymbols {
			baselineGlibc(t, oldest)
		}
		text := format(oldest)
		if *update {
			testlibs.Must(t, os.WriteFile(filepath.Join("tables", c.file+".txt"), []byte(text), 0o644))
		} else if text != string(c.table) {
			t.Errorf("the table of %s differs from the packages; run this test with -update", c.file)
		}
	}
}

func baselineGlibc(t *testing.T, oldest map[string]string) {
	for _, name := range []string{"sysroot_linux-64", "sysroot_linux-aarch64"} {
		exports(
			t,
			oldest,
			published.Unpack(t, published.Conda(t, "linux-64", name+"="+platforms.Glibc), t.TempDir()),
			systems.Glibc,
			systems.GlibcSymbols,
		)
	}
}

func TestTheBaselinesGlibcHasJustTheSymbolsOfItsAge(t *testing.T) {
	testkit.Full(t)
	has := map[string]string{}
	baselineGlibc(t, has)
	for line := range strings.Lines(string(systems.GlibcSymbols)) {
		name, version, _ := strings.Cut(strings.TrimSpace(line), " ")
		_, number := systems.SplitVersion(version)
		if _, there := has[name]; name[0] != '#' && !strings.HasSuffix(name, "_version_placeholder") &&
			there != (base.CompareVersions(number, platforms.Glibc) <= 0) {
			t.Errorf("%s is of %s, and glibc %s has it: %v", name, version, platforms.Glibc, there)
		}
	}
}

func TestEveryLineOfATableIsFound(t *testing.T) {
	for _, table := range []systems.Table{systems.GlibcSymbols, systems.MuslSymbols, systems.LibstdcxxSymbols, systems.LibgccSymbols} {
		for line := range strings.Lines(string(table)) {
			name, want, _ := strings.Cut(strings.TrimSpace(line), " ")
			if got, found := table.Since(name); !found || got != want || table.Has(name+"?") {
				t.Fatalf("%s gives %q, %v", name, got, found)
			}
		}
	}
	if systems.GlibcSymbols.Has("atexit") || !systems.MuslSymbols.Has("atexit") || systems.MuslSymbols.Has("backtrace") {
		t.Error("the C libraries are mixed up")
	}
}
