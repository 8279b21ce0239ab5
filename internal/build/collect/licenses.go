package collect

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// origin returns the package that a file of the SDK came in, and the path of its bytes as the vendor made them.
func (g *gathering) origin(found string) (*owner, string, error) {
	file, err := filepath.EvalSymlinks(found)
	if err != nil {
		return nil, "", err
	}
	p := g.owners.of(file)
	if p == nil {
		return looseOwner(found, file, g.sdk.rootOf(found)), file, nil
	}
	if !slices.ContainsFunc(p.licenses, fsutil.Exists) {
		p.licenses = looseOwner(found, file, g.sdk.rootOf(found)).licenses
	}
	if p.pristine == "" {
		return p, file, nil
	}
	pristine := filepath.Join(p.pristine, strings.TrimPrefix(file, p.prefix))
	if !fsutil.Exists(pristine) {
		g.warn(
			"conda's package cache has lost %s, so its installed files are shipped; conda may have written its own folder into them",
			p.Name,
		)
		return p, file, nil
	}
	return p, pristine, nil
}

var (
	// libraryStem finds "cublas" in libcublas.so.13 and cublas64_13.dll, and "mkl" in libmkl_core.so.2.
	libraryStem   = regexp.MustCompile(`^(?:lib)?([a-z0-9+]+?)(?:lt)?(?:64|140)?(?:[-_.]|$)`)
	fileVersion   = regexp.MustCompile(`\.so\.(\d+(?:\.\d+)+)$`)
	folderVersion = regexp.MustCompile(`[-/\\]v?(\d+(?:\.\d+)+)[/\\]`)
)

// looseOwner describes a file that no package manager knows, from its name and the texts around it.
func looseOwner(found, file, root string) *owner {
	name := strings.ToLower(filepath.Base(found))
	if match := libraryStem.FindStringSubmatch(name); match != nil {
		name = match[1]
	}
	p := &owner{Component: bundles.Component{Name: name}, loose: true}
	if match := fileVersion.FindStringSubmatch(file); match != nil {
		p.Version = match[1]
	} else if matches := folderVersion.FindAllStringSubmatch(file, -1); matches != nil {
		p.Version = matches[len(matches)-1][1]
	}
	// In somebody's release, the text beside a vendor's library is most often that product's own.
	vendor, _ := vendors.PackageOf(filepath.Base(found))
	isVendors := func(file string) bool {
		text := strings.ToLower(string(readOrEmpty(file)))
		return len(vendor.Licensor) == 0 ||
			slices.ContainsFunc(vendor.Licensor, func(word string) bool { return strings.Contains(text, word) })
	}
	for _, dir := range ancestors(found) {
		if texts := licensesIn(dir, name); slices.ContainsFunc(texts, isVendors) {
			p.licenses = texts
			break
		} else if dir == root {
			break
		}
	}
	if len(p.licenses) == 0 {
		// A vendor's deb or rpm puts its texts outside the SDK, under a name such as cuda-cudart-13-0.
		p.licenses = licensesOfPackage("/usr", name)
	}
	return p
}

func licensesIn(dir, stem string) []string {
	if texts := licensesOfPackage(dir, stem); len(texts) > 0 {
		return texts
	}
	var texts []string
	for _, file := range slices.Concat(glob(dir, "*"), glob(dir, "share/doc/*/licensing")) {
		if licenses.Named(filepath.Base(file)) || filepath.Base(file) == "licensing" {
			texts = append(texts, filesUnder(file)...)
		}
	}
	return texts
}

// licensesOfPackage returns the texts of the first documented package whose name is the stem with a prefix or a
// version.
func licensesOfPackage(prefix, stem string) []string {
	named := regexp.MustCompile(`^(lib|cuda-)?` + regexp.QuoteMeta(stem) + `(lt)?(64)?([-\d]|t64|$)`)
	for _, folder := range slices.Concat(glob(prefix, "share/doc/*"), glob(prefix, "share/licenses/*")) {
		if !named.MatchString(strings.ToLower(filepath.Base(folder))) {
			continue
		}
		texts := slices.DeleteFunc(
			filesUnder(folder),
			func(file string) bool { return !licenses.Named(filepath.Base(file)) },
		)
		if len(texts) > 0 {
			return texts
		}
	}
	return nil
}

// credit lists a package among the components, with its licence texts. file is one of its files.
func (g *gathering) credit(p *owner, file string) {
	if slices.ContainsFunc(g.Components, func(c bundles.Component) bool { return c.Name == p.Name }) {
		return
	}
	g.Components = append(g.Components, p.Component)
	taken := map[string]bool{}
	texts := slices.Concat(p.licenses, g.textsElsewhere(p))
	for _, source := range texts {
		sum, size, err := fsutil.HashFile(source)
		if err != nil || size == 0 || taken[sum] {
			continue
		}
		name := filepath.Base(source)
		for _, dir := range ancestors(source) {
			if !taken[strings.ToLower(name)] {
				break
			}
			name = filepath.Base(dir) + "-" + name
		}
		taken[sum] = true
		taken[strings.ToLower(name)] = true
		g.licenses = append(g.licenses,
			release.Input{Path: path.Join("licenses", p.Name, name), Role: bundles.RoleLicense, Source: source})
	}
	g.addStandardTerms(p, texts)
	if len(taken) > 0 {
		return
	}
	g.warn(
		"no licence text was found for %s; the part carries a notice instead, so add the vendor's terms before you publish it",
		file,
	)
	notice := fmt.Sprintf(
		"%s is shipped unmodified, under its vendor's terms. No text of them came with the SDK that it was taken from.\n",
		strings.TrimSpace(p.Name+" "+p.Version),
	)
	if p.License != "" {
		notice += "Licence: " + p.License + "\n"
	}
	g.licenses = append(g.licenses,
		release.Input{Path: path.Join("licenses", p.Name, "NOTICE"), Role: bundles.RoleLicense, Data: []byte(notice)})
}
