package collect

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

var commonLicense = regexp.MustCompile(`/usr/share/(common-licenses/[\w.-]*\w)`)

// textsElsewhere returns the texts that cover a package but came in another.
func (g *gathering) textsElsewhere(p *owner) (texts []string) {
	// A library may come in the development package, and its third-party notices in the main one.
	if main, isDevelopment := strings.CutSuffix(p.Name, "-devel"); isDevelopment {
		for _, other := range g.owners.packages() {
			if other.Name == main {
				texts = append(texts, other.licenses...)
			}
		}
	}
	// Debian's copyright files refer to the texts that its base system holds.
	for _, file := range p.licenses {
		if share, _, isDebians := strings.Cut(filepath.ToSlash(file),
			"/doc/"); isDebians &&
			filepath.Base(file) == "copyright" {
			for _, match := range commonLicense.FindAllSubmatch(readOrEmpty(file), -1) {
				texts = append(texts, filepath.Join(share, string(match[1])))
			}
		}
	}
	return texts
}

// addStandardTerms adds the full text of each standard licence that a package's own texts only name.
func (g *gathering) addStandardTerms(p *owner, texts []string) {
	for _, terms := range licenses.TermsOf(p.License) {
		if terms.Find(texts) != nil || slices.Contains(licenses.TermsOf(g.request.ProvidedTerms), terms) {
			continue
		}
		var others []string
		for _, other := range g.owners.packages() {
			others = append(others, other.licenses...)
		}
		if text := terms.Find(others, licenses.OnMachine(g.request.SDK)); text != nil {
			g.licenses = append(g.licenses,
				release.Input{Path: path.Join("licenses", p.Name, terms.ID+".txt"), Role: bundles.RoleLicense, Data: text})
		} else {
			g.warn("%s is under %s, and no text of that was found; add it before you publish the bundle", p.Name, terms.ID)
		}
	}
}
