package importer

import (
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const baseStem = "ggml-base"

// privatePrefix returns the "acme-" of a core whose libraries are named acme-ggml and acme-ggml-base.
func privatePrefix(libraries []library) (prefix string) {
	for _, l := range libraries {
		if l.Stem == baseStem {
			return ""
		}
		if strings.HasSuffix(l.Stem, "-"+baseStem) {
			prefix = strings.TrimSuffix(l.Stem, baseStem)
		}
	}
	return prefix
}

// naming returns how the core that the libraries will rest on is named, as the index states it.
func (im *importing) naming() string {
	kept := im.existing(bundles.KindCore)
	if len(kept) > 0 && !im.replacesCore() {
		return kept[0].ABI.Naming
	}
	if len(im.folder.Core) == 0 {
		return ""
	}
	name := im.folder.Core[0].ImportName()
	if len(kept) > 0 && slices.Contains(fileNames(kept), name) {
		return kept[0].ABI.Naming
	}
	prefix, _, _ := strings.Cut(name, baseStem)
	return strings.TrimPrefix(prefix, "lib")
}

// adoptCoreNames has the modules ask for the release's core by the names that `linked` or `library-prefix` gave it.
func (im *importing) adoptCoreNames() error {
	kept := im.existing(bundles.KindCore)
	if len(kept) == 0 || im.replacesCore() || kept[0].ABI.Naming == "" {
		return nil
	}
	names := fileNames(kept)
	isBase := func(name string) bool { return strings.HasSuffix(stemOf(name), baseStem) }
	base := names[max(0, slices.IndexFunc(names, isBase))]
	major, _, _ := strings.Cut(im.old.Index.GGML.Version, ".")
	modules := im.folder.CPU
	if im.folder.Module != nil {
		modules = append(slices.Clone(modules), *im.folder.Module)
	}
	for _, l := range modules {
		for i, imported := range l.File.Imports {
			name := path.Base(imported.Name)
			canPatch := l.File.Format == binfile.ELF && im.bundle.Platform.OS() != "android"
			switch {
			case stemOf(name) != baseStem || strings.EqualFold(name, base):
			case canPatch && (name == "libggml-base.so" || name == "libggml-base.so."+major):
				im.renamed[l.Path] = []string{imported.Name, base}
				l.File.Imports[i].Name = base
			default:
				return fault.Inputf(
					"%s imports %s, and the core in %s is %s; link it to the library that `ggmlpack install` gives, "+
						"and import it again",
					l.Path,
					name,
					im.request.Out,
					base,
				)
			}
		}
	}
	return nil
}

func (im *importing) replacesCore() bool {
	return im.bundle.Backend == matrix.CPU && len(im.folder.Core) > 0
}
