package runnable

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/rules"
)

// ErrWouldNotLoad marks a bundle that needs more than its base has.
var ErrWouldNotLoad = errors.New("the bundle would not load on its base")

// audit judges the bundle's files in the file system that the image gives them.
func (m *maker) audit(ctx context.Context, image Image, under *baseImage, own []Layer) error {
	reader := inventory.NewReader(inventory.DefaultLimits())
	reader.Tree.Rooted = true
	for _, file := range under.files {
		copied := file.At(file.Path)
		copied.Origin = inventory.Around
		reader.Tree.Add(copied)
	}
	for _, layer := range own {
		if err := readLayer(ctx, reader, layer); err != nil {
			return inventory.Explain(ctx, layer.Name, err)
		}
	}
	auditor, err := rules.New(ctx, rules.Options{Policy: m.Policy})
	if err != nil {
		return err
	}
	libraryPath := list(&image.Config.Config, "LD_LIBRARY_PATH", ":")
	report, err := auditor.Tree(under.name, reader.Tree, libraryPath)
	if err == nil {
		report, err = auditor.Finish(under.name, report)
	}
	if err != nil {
		return err
	}
	if err := errors.Join(report.Err(), checkDrivers(image.Bundle, under)); err != nil {
		return fault.Mark(fmt.Errorf("%[1]s would not load on %[2]s; give it another base with --base %[3]s=IMAGE: %[4]w",
			image.Bundle, under.name, image.Bundle.Backend, err), ErrWouldNotLoad)
	}
	return nil
}

func readLayer(ctx context.Context, reader *inventory.Reader, layer Layer) error {
	file, err := os.Open(layer.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	return reader.Tar(ctx, ".", file, 1)
}

// checkDrivers looks for the libraries that the audit leaves to a host's driver, and that no engine puts into a container.
func checkDrivers(bundle bundles.Bundle, under *baseImage) error {
	var lacking []string
	for _, need := range bundle.Requires {
		if need.Type != bundles.RequireHostLibraries {
			continue
		}
		for _, name := range need.Names {
			if !mountedLibraries.Match(name) && !under.hasFile(name) {
				lacking = append(lacking, name)
			}
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	return fmt.Errorf("the base lacks %s, which no container engine brings", strings.Join(lacking, " and "))
}
