// Package vendors says what a library is, from the recipes' vendor tables and its own table of the compilers' runtimes.
package vendors

import (
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// table finds the first row whose globs cover a name.
type table[Row any] struct {
	files []base.Globs
	rows  []Row
}

func (t *table[Row]) add(files string, row Row) {
	t.files = append(t.files, base.ParseGlobs(files))
	t.rows = append(t.rows, row)
}

func (t *table[Row]) find(name string) (none Row, ok bool) {
	if i := slices.IndexFunc(t.files, func(globs base.Globs) bool { return globs.Match(name) }); i >= 0 {
		return t.rows[i], true
	}
	return none, false
}

type tables struct {
	// added is how many recipes had been registered when the tables were joined.
	added                        int
	packages                     table[recipes.Package]
	drivers                      table[recipes.Driver]
	kernels                      table[recipes.Kernels]
	imports                      table[string]
	products                     table[string]
	openings                     []recipes.Opening
	openers                      []*regexp.Regexp
	plugIns, distribution, known base.Globs
}

var lastJoined atomic.Pointer[tables]

func joined() *tables {
	if t := lastJoined.Load(); t != nil && t.added == len(base.AddedBackends) {
		return t
	}
	t := &tables{added: len(base.AddedBackends)}
	for _, profile := range append(backends.Profiles(), recipes.Profile{Vendor: common}) {
		vendor := profile.Vendor
		for _, row := range vendor.Packages {
			t.packages.add(row.Files, row)
		}
		for _, row := range vendor.Drivers {
			t.drivers.add(row.Files, row)
		}
		for _, row := range vendor.Kernels {
			t.kernels.add(row.Of, row)
		}
		for _, row := range vendor.Opens {
			// The backends of one family bring the same rows.
			if !slices.Contains(t.openings, row) {
				t.openings = append(t.openings, row)
				t.openers = append(t.openers, regexp.MustCompile(`(?i)^(?:`+row.By+`)$`))
			}
		}
		for _, row := range vendor.Imports {
			t.imports.add(row.By, row.Files)
		}
		t.products.add(vendor.Versioned, vendor.Product)
		t.known = append(t.known, base.ParseGlobs(vendor.Known)...)
		t.plugIns = append(t.plugIns, base.ParseGlobs(vendor.PlugIns)...)
		t.distribution = append(t.distribution, base.ParseGlobs(vendor.FromDistribution)...)
	}
	lastJoined.Store(t)
	return t
}

// PackageOf returns the package that a library belongs to.
func PackageOf(name string) (recipes.Package, bool) { return joined().packages.find(name) }

// DriverOf returns the driver that a library belongs to.
func DriverOf(name string) (recipes.Driver, bool) { return joined().drivers.find(name) }

// KernelsOf returns where a library reads its GPU code from, if it does.
func KernelsOf(name string) (recipes.Kernels, bool) { return joined().kernels.find(name) }

// IsPlugIn reports whether a library's imports from the host are optional, as its opener carries on without it.
func IsPlugIn(name string) bool { return joined().plugIns.Match(name) }

// FromDistribution reports whether a vendor's SDK leaves a library to the Linux distribution to install.
func FromDistribution(name string) bool { return joined().distribution.Match(name) }

// UnknownRelease returns the product that a library is from, if it is of a release that the tables do not describe.
func UnknownRelease(name string) (product string) {
	if !joined().known.Match(name) {
		product, _ = joined().products.find(name)
	}
	return product
}

// AnyUnknown reports whether one of the libraries is of a release that the tables do not describe.
func AnyUnknown(libraries []string) bool {
	return slices.ContainsFunc(libraries, func(name string) bool { return UnknownRelease(name) != "" })
}

// Opened is one file of an opening.
type Opened struct {
	recipes.Opening
	// Names are alternatives, as globs, relative to the opener's folder.
	Names []string
}

// NeededWith reports whether the file is needed in a process that holds the named libraries.
func (o Opened) NeededWith(libraries []string) bool {
	return !slices.ContainsFunc(libraries, base.ParseGlobs(o.NotWith).Match)
}

// NeededBy reports whether the file is needed by a version of the library whose bytes hold these of its rows' names.
func (o Opened) NeededBy(spelled []string) bool {
	otherVersion := o.Spelled && len(spelled) > 0 && !slices.Contains(spelled, o.Names[0])
	return !otherVersion && !slices.Contains(spelled, o.UnlessSpelled)
}

// OpenedBy returns what the library with this file name or SONAME opens at run time. GPU kernels are in [KernelsOf].
func OpenedBy(name string) []Opened {
	var list []Opened
	t := joined()
	for i, opener := range t.openers {
		if match := opener.FindStringSubmatchIndex(name); match != nil {
			for file := range strings.FieldsSeq(string(opener.ExpandString(nil, t.openings[i].Files, name, match))) {
				list = append(list, Opened{t.openings[i], strings.Split(file, "|")})
			}
		}
	}
	return list
}
