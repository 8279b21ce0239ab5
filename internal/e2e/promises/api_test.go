package promises

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

const module = "github.com/ggmlpack/ggmlpack"

func TestAPI(t *testing.T) {
	current := slices.DeleteFunc(load(t, "./..."), isPrivate)
	record := func() map[string]string { return declarations(current, readManual(t, testkit.Root())) }
	offered := asRecord(t, declarations(current, manual{everything: true}))
	for _, dir := range records(t, "api", record) {
		for _, change := range incompatible(readRecord(t, dir), offered) {
			t.Errorf("since %s: %s", dir, change)
		}
	}
}

// A record that lost part of the API would pass TestAPI for ever.
func TestAPIRecordsHoldWhatTheManualShowsAndShowABreak(t *testing.T) {
	current := slices.DeleteFunc(load(t, "./..."), isPrivate)
	files := declarations(current, readManual(t, testkit.Root()))
	offered := asRecord(t, declarations(current, manual{everything: true}))
	changes := func() []string { return incompatible(asRecord(t, files), offered) }
	if found := changes(); len(found) > 0 {
		t.Errorf("a new record differs from its source: %q", found)
	}
	for name := range files {
		if strings.HasPrefix(name, "internal/") {
			t.Errorf("a promised name leads to the internal package in %s", name)
		}
	}
	files["loader.txt"] = strings.Replace(files["loader.txt"], "func Open(", "func Open(more int, ", 1) + "func Gone()\n"
	if found := changes(); len(found) != 2 {
		t.Errorf("a changed and a removed function gave %q", found)
	}
}

func asRecord(t *testing.T, files map[string]string) []*types.Package {
	t.Helper()
	return readRecord(t, testkit.Write(t, t.TempDir(), files))
}

func incompatible(old, current []*types.Package) (messages []string) {
	report := apidiff.ModuleChanges(
		&apidiff.Module{Path: module, Packages: old},
		&apidiff.Module{Path: module, Packages: current},
	)
	for _, change := range report.Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

func isPrivate(p *types.Package) bool {
	return p.Name() == "main" || p.Path() == module || strings.Contains(p.Path()+"/", "/internal/")
}

func load(t *testing.T, patterns ...string) (loaded []*types.Package) {
	t.Helper()
	testkit.Slow(t)
	all, err := packages.Load(
		&packages.Config{Context: t.Context(), Dir: testkit.Root(), Mode: packages.NeedName | packages.NeedTypes},
		patterns...,
	)
	check(t, err)
	for _, p := range all {
		if len(p.Errors) > 0 {
			t.Fatal(p.Errors)
		}
		loaded = append(loaded, p.Types)
	}
	return loaded
}

// record type-checks the files of one release's record, each of which is a package.
type record struct {
	positions *token.FileSet
	files     map[string]*ast.File
	checked   map[string]*types.Package
}

func readRecord(t *testing.T, dir string) (public []*types.Package) {
	t.Helper()
	r := record{token.NewFileSet(), map[string]*ast.File{}, map[string]*types.Package{}}
	var outside []string
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := parser.ParseFile(r.positions, filepath.Join(dir, name), nil, 0)
		check(t, err)
		r.files[path.Join(module, strings.TrimSuffix(name, ".txt"))] = file
		for _, spec := range file.Imports {
			if imported := strings.Trim(spec.Path.Value, `"`); !strings.HasPrefix(imported, module) {
				outside = append(outside, imported)
			}
		}
		return nil
	}))
	for _, p := range load(t, outside...) {
		r.checked[p.Path()] = p
	}
	for importPath := range r.files {
		p, err := r.Import(importPath)
		check(t, err)
		public = append(public, p)
	}
	return slices.DeleteFunc(public, isPrivate)
}

func (r record) Import(importPath string) (p *types.Package, err error) {
	p = r.checked[importPath]
	if p == nil {
		p, err = (&types.Config{Importer: r, IgnoreFuncBodies: true}).Check(importPath, r.positions,
			[]*ast.File{r.files[importPath]}, nil)
		r.checked[importPath] = p
	}
	return p, err
}
