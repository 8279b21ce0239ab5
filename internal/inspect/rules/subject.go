package rules

import "github.com/ggmlpack/ggmlpack/internal/inspect/inventory"

// subject is what a check judges. Checks only read it.
type subject struct {
	files  *contents
	host   *assumedHost
	loaded *simulation
}

// A check looks for one family of faults. None depends on another.
type check func(subject, *findings)

// checks are those of an audit, and machineChecks those of [Why].
var (
	checks = []check{
		checkUnreadable, checkLinks, checkCollisions,
		checkImports, checkSymbols, checkOpenings, checkShaders,
		checkMapping, checkEntryPoints, checkUnsigned, checkTeams,
		checkLevels, checkStatedTargets, checkTegraCode, checkKernels, checkKernelPacks, checkRegistered,
		checkArchitectures, checkStatedPlatforms, checkLibcs, checkGGMLVersions, checkOpenMP,
		checkFloors, checkLibgcc, checkVCRuntime,
		checkSearchPaths, checkForbidden, checkLicenses,
		checkIndex, noteUnchecked,
	}
	machineChecks = []check{
		checkImports, checkSymbols, checkOpenings, checkShaders, checkKernels,
		checkMapping, checkEntryPoints, checkUnsignedImports, checkTeams, checkOpenMP, checkShadows,
	}
)

// judge audits one tree. libraryPath is the search path that an image's environment sets.
func (a *Auditor) judge(
	input string,
	tree *inventory.Tree,
	installations []installation,
	libraryPath []string,
) *Report {
	files := newContents(tree, installations, a.companions)
	files.input = input
	host := &assumedHost{files: files, baseline: a.baseline}
	loaded := newSimulation(files, host, libraryPath)
	loaded.loadAll()

	s := subject{files, host, loaded}
	out := &findings{listings: files.listings}
	for _, check := range checks {
		check(s, out)
	}
	out.report.Groups = groupsOf(s)
	out.report.files = files.filesByBundle()
	return &out.report
}
