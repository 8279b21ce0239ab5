package systems

import (
	_ "embed"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
)

// Table lists what a system's library exports on any architecture: one name a line, sorted, each with its
// oldest version.
// TestTablesMatchThePackages makes the tables from the libraries themselves.
type Table string

// The tables. A line such as "#GLIBC 2.41" names the newest version that a table knows.
var (
	//go:embed tables/glibc.txt
	GlibcSymbols Table
	//go:embed tables/musl.txt
	MuslSymbols Table
	//go:embed tables/libstdcxx.txt
	LibstdcxxSymbols Table
	//go:embed tables/libgcc.txt
	LibgccSymbols Table
)

// Since returns the oldest version of a symbol, such as "GLIBC_2.2.5". A symbol of musl has none.
func (t Table) Since(name string) (version string, found bool) {
	// A search of the text itself spares every audit the parsing of ten thousand lines.
	for rest := string(t); rest != ""; {
		start := strings.LastIndexByte(rest[:len(rest)/2], '\n') + 1
		line, after, _ := strings.Cut(rest[start:], "\n")
		switch symbol, version, _ := strings.Cut(line, " "); {
		case symbol == name:
			return version, true
		case symbol < name:
			rest = after
		default:
			rest = rest[:start]
		}
	}
	return "", false
}

// Has reports whether any version of the library exports a name.
func (t Table) Has(name string) bool {
	_, found := t.Since(name)
	return found
}

// Covers reports whether the table is new enough to know all symbols of a version.
func (t Table) Covers(version string) bool {
	family, number := SplitVersion(version)
	newest, found := t.Since("#" + family)
	return found && number != "" && base.CompareVersions(number, newest) <= 0
}

// SplitVersion parts "GLIBC_2.28" into its family and its number. A version such as "GLIBC_PRIVATE" has no number.
func SplitVersion(version string) (family, number string) {
	family, number, _ = strings.Cut(version, "_")
	if number == "" || number[0] < '0' || number[0] > '9' {
		return family, ""
	}
	return family, number
}

// TableOf returns the table of a library that the host provides, or "".
func TableOf(system System, library string) Table {
	switch {
	case library == Libstdcxx:
		return LibstdcxxSymbols
	case library == "libgcc_s.so.1":
		return LibgccSymbols
	case system == Glibc && glibcFamily.Match(library):
		return GlibcSymbols
	case system == Musl && muslFamily.Match(library):
		return MuslSymbols
	}
	return ""
}
