package audit

// The rules' names are stable: policy files and scripts hold them.
const (
	ruleUnreadableFile       = "unreadable-file"
	ruleMissingLibrary       = "missing-library"
	ruleMissingRuntimeFile   = "missing-runtime-file"
	ruleMissingSymbolVersion = "missing-symbol-version"
	ruleMissingSymbol        = "missing-symbol"
	ruleMixedArchitecture    = "mixed-architecture"
	ruleMixedLibc            = "mixed-libc"
	ruleMixedGGML            = "mixed-ggml"
	ruleCPULevel             = "cpu-level"
	ruleGlibcFloor           = "glibc-floor"
	ruleLibstdcxxFloor       = "libstdcxx-floor"
	ruleMacOSFloor           = "macos-floor"
	ruleAndroidFloor         = "android-floor"
	ruleVCRuntimeFloor       = "vc-runtime-floor"
	ruleGPUTarget            = "gpu-target"
	ruleMissingGPUData       = "missing-gpu-data"
	ruleIndexMismatch        = "index-mismatch"
	ruleBrokenLink           = "broken-link"
	ruleFlattenedLink        = "flattened-link"
	ruleNameCollision        = "name-collision"
	ruleSearchPath           = "search-path"
	ruleForbiddenFile        = "forbidden-file"
	ruleMissingLicense       = "missing-license"
	ruleBundleLost           = "bundle-lost"
	ruleFileLost             = "file-lost"
	ruleFloorRaised          = "floor-raised"
	ruleGPUTargetDropped     = "gpu-target-dropped"
)

// ruleNames is in the order of a report, worst first.
var ruleNames = []string{
	ruleUnreadableFile, ruleFlattenedLink, ruleBrokenLink, ruleMissingLibrary, ruleMissingRuntimeFile, ruleMissingSymbolVersion, ruleMissingSymbol,
	ruleMixedArchitecture, ruleMixedLibc, ruleMixedGGML, ruleCPULevel,
	ruleGlibcFloor, ruleLibstdcxxFloor, ruleMacOSFloor, ruleAndroidFloor, ruleVCRuntimeFloor,
	ruleGPUTarget, ruleMissingGPUData, ruleIndexMismatch, ruleNameCollision, ruleSearchPath, ruleForbiddenFile, ruleMissingLicense,
	ruleBundleLost, ruleFileLost, ruleFloorRaised, ruleGPUTargetDropped,
}

// checks run after every binary has been loaded. None depends on another.
var checks = []func(*scene){
	checkUnreadable, checkLinks, checkCollisions,
	checkImports, checkSymbols, checkOpenings,
	checkLevels, checkStatedTargets, checkKernels,
	checkArchitectures, checkLibcs, checkGGMLVersions,
	checkFloors, checkLibgcc, checkVCRuntime,
	checkSearchPaths, checkForbidden, checkLicenses,
	checkIndex,
}
