package rules

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
)

// checkIndex compares what an index states with the files. Floors, levels and GPU targets have rules of their own.
func checkIndex(s subject, out *findings) {
	for _, name := range slices.Sorted(maps.Keys(s.files.listings)) {
		listed := s.files.listings[name]
		file := s.files.tree.At(name)
		needed := listed.file.Role != bundles.RoleDev && listed.file.Role != bundles.RoleLicense
		switch {
		case file == nil || file.Origin != inventory.Own:
			finding := out.flag(RuleIndexMismatch, name, path.Base(name),
				"%s is in the index, but not in the folder. Install the bundle again.", name)
			finding.Cause = "absent"
			finding.warnIf(!needed)
		case listed.file.Link == "" && file.SHA256 != "" && file.SHA256 != listed.file.SHA256:
			finding := out.flag(RuleIndexMismatch, name, path.Base(name),
				"%s is not the file that the index names: its SHA-256 differs. Install the bundle again.", name)
			finding.Cause = "changed"
			finding.warnIf(!needed)
		}
	}
	for _, l := range s.loaded.all {
		if listed, ok := s.files.listings[l.file.Path]; ok {
			checkStatedLibraries(out, l, listed)
			checkStatedCompiler(out, l, listed)
			version := l.file.GGMLVersion
			if version != "" && listed.index.GGML.Version != "" && !agree(version, listed.index.GGML.Version) {
				out.flag(RuleMixedGGML, l.file.Path, version,
					"%s is of ggml %s, but the index states %s.", l.file.Path, version, listed.index.GGML.Version)
			}
		}
	}
	for _, in := range s.files.installations {
		for _, bundle := range in.index.Bundles {
			if !listsLibraries(in.index, bundle) {
				indexFile := path.Join(in.folder, bundles.InstalledFile)
				out.report.Findings = append(out.report.Findings, emptyBundle(indexFile, bundle))
			}
			for _, part := range in.index.PartsOf(bundle) {
				if part.Platform != bundle.Platform || part.ABI.Compiler != "" && !part.ABI.Equal(bundle.ABI) {
					finding := out.flag(RuleIndexMismatch, part.Archive.Name, part.ID,
						"Part %s is for %s with ABI %v, but its bundle %s has ABI %v. "+
							"Build all parts with one toolchain and one set of definitions.",
						part.ID, part.Platform, part.ABI, bundle, bundle.ABI)
					finding.Bundles = []string{bundle.String()}
				}
			}
		}
	}
}

// listsLibraries reports whether the index has every part of a bundle, and any library among them.
func listsLibraries(index *bundles.Index, bundle bundles.Bundle) bool {
	found := false
	for _, id := range bundle.Parts {
		i := slices.IndexFunc(index.Parts, func(part bundles.Part) bool { return part.ID == id })
		if i < 0 {
			return false
		}
		found = found || slices.ContainsFunc(index.Parts[i].Files, func(f bundles.File) bool {
			return f.Link == "" && (f.Role == bundles.RoleLibrary || f.Role == bundles.RoleModule)
		})
	}
	return found
}

func emptyBundle(indexFile string, bundle bundles.Bundle) Finding {
	return Finding{
		Rule:     RuleIndexMismatch,
		Severity: Error,
		File:     indexFile,
		Name:     bundle.String(),
		Bundles:  []string{bundle.String()},
		Message: fmt.Sprintf("The index offers %s, but does not list the parts that hold its libraries. "+
			"Build it again.", bundle),
	}
}

func checkStatedLibraries(out *findings, l loadedLibrary, listed indexEntry) {
	for _, need := range needs.OfBinaries(l.process.System, asBinaries([]loadedLibrary{l})) {
		for _, bundle := range listed.bundles {
			stated := requirement(bundle.Requires, need.Type)
			unstated := slices.DeleteFunc(slices.Clone(need.Names), func(name string) bool {
				return slices.ContainsFunc(stated.Names, func(other string) bool { return strings.EqualFold(name, other) })
			})
			for _, name := range unstated {
				finding := out.flag(RuleIndexMismatch, l.file.Path, name,
					"%s needs the host's %s, but %s does not state that. "+
						"A host without it would accept the bundle and then fail to load it.",
					l.file.Path, name, bundle)
				finding.Bundles = []string{bundle.String()}
			}
		}
	}
}

// checkStatedCompiler catches a C++ runtime of another family. Exceptions cross between our libraries, and would crash.
func checkStatedCompiler(out *findings, l loadedLibrary, listed indexEntry) {
	stated := listed.part.ABI.Compiler
	families, evidence := compilerFamilies(l.File)
	if stated != "" && ggmlName(l.file.Name()) != "" && len(families) > 0 && !slices.Contains(families, stated) {
		out.flag(RuleIndexMismatch, l.file.Path, stated,
			"%s %s, but the index states the %q compiler family. Build all parts with one toolchain.",
			l.file.Path, evidence, stated)
	}
}

// compilerFamilies returns the families that a file's imports allow, or nil if they tell nothing.
func compilerFamilies(file *binfile.File) (families []string, evidence string) {
	for _, imported := range file.Imports {
		switch name := looseStem(imported.Name); {
		case name == "stdc++" && file.OS != "android":
			families = []string{"gnu"}
		case name == "c++" || name == "c++_shared":
			families = []string{"llvm", "apple", "ndk"}
		case name == "msvcp":
			families = []string{"msvc"}
		default:
			continue
		}
		return families, "imports " + imported.Name
	}
	return nil, ""
}
