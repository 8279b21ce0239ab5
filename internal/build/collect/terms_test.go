//go:build linux && amd64

package collect_test

import (
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestALicenseThatAPackageOnlyNamesComesFromAnother(t *testing.T) {
	t.Parallel()
	prefix := testkit.Write(t, t.TempDir(), map[string]string{
		"conda-meta/libgomp.json":   `{"name": "libgomp", "license": "GPL-3.0-only WITH GCC-exception-3.1", "files": ["lib/libgomp.so.1", "RUNTIME.LIBRARY.EXCEPTION"]}`,
		"conda-meta/binutils.json":  `{"name": "binutils", "files": ["COPYING3"]}`,
		"RUNTIME.LIBRARY.EXCEPTION": "GCC RUNTIME LIBRARY EXCEPTION Version 3.1",
		"COPYING3":                  "GNU GENERAL PUBLIC LICENSE Version 3, 29 June 2007 ... END OF TERMS AND CONDITIONS",
	})
	library(t, prefix, "lib/libgomp.so.1")
	asked := request(prefix, "libgomp.so.1")
	wantFiles(t, gather(t, asked), bundles.RoleLicense,
		"licenses/libgomp/RUNTIME.LIBRARY.EXCEPTION licenses/libgomp/GPL-3.0.txt")
	asked.ProvidedTerms = " GPL-3.0-or-later"
	wantFiles(t, gather(t, asked), bundles.RoleLicense, "licenses/libgomp/RUNTIME.LIBRARY.EXCEPTION")
}

func TestADevelopmentWheelTakesItsMainWheelsNotices(t *testing.T) {
	t.Parallel()
	prefix := testkit.Write(t, t.TempDir(), map[string]string{
		"wheel-meta/acme-devel/METADATA":    "Name: acme_devel\n",
		"wheel-meta/acme-devel/record.json": `{"files": ["lib/libacme.so.3", "LICENSE.txt"]}`,
		"wheel-meta/acme/METADATA":          "Name: acme\n",
		"wheel-meta/acme/record.json":       `{"files": ["THIRD-PARTY-PROGRAMS"]}`,
		"LICENSE.txt":                       "terms",
		"THIRD-PARTY-PROGRAMS":              "others' terms",
	})
	library(t, prefix, "lib/libacme.so.3")
	wantFiles(t, gather(t, request(prefix, "libacme.so.3")), bundles.RoleLicense,
		"licenses/acme-devel/LICENSE.txt licenses/acme-devel/THIRD-PARTY-PROGRAMS")
}

func TestDebiansCommonLicensesFollowTheCopyrightFile(t *testing.T) {
	t.Parallel()
	root := testkit.Write(t, t.TempDir(), map[string]string{
		"var/lib/dpkg/status":               "Package: libacme3\n",
		"var/lib/dpkg/info/libacme3.list":   "/usr/lib/libacme.so.3\n",
		"usr/share/doc/libacme3/copyright":  "The text is in /usr/share/common-licenses/MPL-2.0.",
		"usr/share/common-licenses/MPL-2.0": "terms",
	})
	library(t, root, "usr/lib/libacme.so.3")
	wantFiles(t, gather(t, request(filepath.Join(root, "usr"), "libacme.so.3")), bundles.RoleLicense,
		"licenses/libacme3/copyright licenses/libacme3/MPL-2.0")
}
