package promises

import (
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	markdownCode = regexp.MustCompile("(?s)```.*?```|`[^`]+`")
	goComment    = regexp.MustCompile(`(?m)(^|\s)//.*`)
)

// manual holds the code of each page of the manual, and of each example.
type manual struct {
	pages, examples []string
	// everything makes it show every name.
	everything bool
}

// standardMethods are used without being named, as when a value is printed.
var standardMethods = []string{"Error", "String", "Unwrap", "Is"}

func readManual(t *testing.T, root string) manual {
	t.Helper()
	read := func(patterns ...string) (texts []string) {
		for _, pattern := range patterns {
			paths, err := filepath.Glob(filepath.Join(root, pattern))
			check(t, err)
			for _, path := range paths {
				// That page is for those who work on ggmlpack.
				if filepath.Base(path) == "architecture.md" {
					continue
				}
				text, err := os.ReadFile(path)
				check(t, err)
				texts = append(texts, string(text))
			}
		}
		return texts
	}
	var m manual
	for _, page := range read("README.md", "docs/*.md") {
		m.pages = append(m.pages, strings.Join(markdownCode.FindAllString(page, -1), "\n"))
	}
	for _, example := range read("examples/*/*.go", "*/example*_test.go", "*/*/example*_test.go") {
		m.examples = append(m.examples, goComment.ReplaceAllString(example, ""))
	}
	return m
}

func (m manual) matches(pattern string) bool {
	return m.everything ||
		slices.ContainsFunc(slices.Concat(m.pages, m.examples), regexp.MustCompile(pattern).MatchString)
}

// showsPackage also finds a package that is only imported, such as loader/https.
func (m manual) showsPackage(p *types.Package) bool {
	return m.matches(regexp.QuoteMeta(p.Path()) + `"`)
}

// showsName finds PACKAGE.NAME anywhere, or the bare name on a page that uses the package.
func (m manual) showsName(p *types.Package, name string) bool {
	usesPackage := regexp.MustCompile(`\b` + p.Name() + `\.[A-Z]`)
	bare := regexp.MustCompile(`(^|[^\w.])` + name + `\b`)
	return m.matches(`\b`+p.Name()+`\.`+name+`\b`) || slices.ContainsFunc(m.pages, func(page string) bool {
		return usesPackage.MatchString(page) && bare.MatchString(page)
	})
}

// showsMember finds the name of a field or a method.
func (m manual) showsMember(name string) bool {
	return slices.Contains(standardMethods, name) || m.matches(`\b`+name+`\b`)
}
