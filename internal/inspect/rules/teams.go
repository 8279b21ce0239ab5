package rules

import (
	"cmp"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
)

// checkTeams applies macOS's library validation: a hardened program loads only libraries that its own team has signed.
func checkTeams(s subject, out *findings) {
	for _, l := range s.loaded.all {
		program := l.file.Signers[l.File.Arch]
		if l.File.Kind != binfile.Program || !program.OwnTeamOnly || l.File.OS == "ios" {
			continue
		}
		for _, library := range librariesOf(s, l) {
			team := library.Signers[l.File.Arch].Team
			if team != "" && team == program.Team {
				continue
			}
			signed := "has no team's signature"
			if team != "" {
				signed = "is signed by team " + team
			}
			finding := out.flag(RuleCodeSignature, library.Path, library.Name(),
				"%s %s, and %s has the hardened runtime, so it loads only libraries that its own team (%s) has signed. "+
					"Sign both with one identity, or give the program the entitlement "+
					"com.apple.security.cs.disable-library-validation.",
				library.Path, signed, l.file.Path, cmp.Or(program.Team, "it has none"))
			finding.Cause = "team"
		}
	}
}

// librariesOf returns what a program loads, with the ggml modules that it would go on to open.
func librariesOf(s subject, program loadedLibrary) []*inventory.File {
	var libraries []*inventory.File
	var moduleFolders []string
	for _, library := range program.process.Loaded {
		file := s.files.tree.At(library.Binary.Path)
		if file.OpensModules {
			moduleFolders = append(moduleFolders, file.Folder(), program.file.Folder())
		}
		if file != program.file {
			libraries = append(libraries, file)
		}
	}
	for _, folder := range distinct(moduleFolders) {
		for _, file := range s.files.libraries().byFolder[folder] {
			if file.HasEntryPoint && file.Binary.File.Kind == binfile.Library && loadsWith(file, program.File) {
				libraries = append(libraries, file)
			}
		}
	}
	return libraries
}
