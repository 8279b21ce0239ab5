package companion

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/notices"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// notices gathers the licences of Go's own library and of each module that the companion links.
func (g *Go) notices(ctx context.Context, module string, platform matrix.Platform) (*notices.Set, error) {
	const row = "{{with .Module}}{{.Path}}\t{{.Version}}\t{{.Dir}}{{end}}"
	modules, err := g.run(ctx, module, platform, "list", "-deps", "-f", row, mainPackage)
	if err != nil {
		return nil, err
	}
	own, err := g.run(ctx, module, platform, "env", "GOVERSION", "GOROOT")
	if err != nil {
		return nil, err
	}
	rows := append(strings.FieldsFunc(modules, func(r rune) bool { return r == '\n' }),
		"stdlib\t"+strings.Replace(strings.TrimPrefix(own, "go"), "\n", "\t", 1))
	slices.Sort(rows)
	set := notices.New("licenses/ggmlpack-chooser")
	for _, row := range slices.Compact(rows) {
		fields := strings.SplitN(row, "\t", 3)
		name := fields[0]
		version := fields[1]
		dir := fields[2]
		texts := licenseFiles(dir)
		if len(texts) == 0 {
			// Some distributions keep Go's licence apart from Go.
			set.Lacking = append(set.Lacking, "the licence of the Go module "+name)
		}
		component := bundles.Component{Name: name, Version: version, Embedded: true}
		for _, file := range texts {
			text, err := os.ReadFile(filepath.Join(dir, file))
			if err != nil {
				return nil, err
			}
			set.Texts[path.Join(strings.ReplaceAll(name, "/", "-"), file)] = text
			component.License = cmp.Or(component.License, licenseOf(string(text)))
		}
		if version != "" {
			component.PURL = fmt.Sprintf("pkg:golang/%s@%s", name, version)
		}
		set.Components = append(set.Components, component)
	}
	return set, nil
}

// licenseOf knows the licences that Go modules mostly have, each by one of its phrases.
func licenseOf(text string) string {
	for _, known := range []struct{ license, phrase string }{
		{"Apache-2.0", "Apache License"},
		{"BSD-3-Clause", "Neither the name of"},
		{"MIT", "Permission is hereby granted, free of charge"},
	} {
		if strings.Contains(text, known.phrase) {
			return known.license
		}
	}
	return ""
}

func licenseFiles(dir string) []string {
	var names []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if stem, _, _ := strings.Cut(entry.Name(),
			"."); !entry.IsDir() &&
			slices.Contains([]string{"LICENSE", "NOTICE", "PATENTS"}, strings.ToUpper(stem)) {
			names = append(names, entry.Name())
		}
	}
	return names
}
