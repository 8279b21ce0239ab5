package rules

// The names of the rules, as [Finding.Rule] and policy files hold them. docs/audit.md describes each.
const (
	RuleUnreadableFile       = "unreadable-file"
	RuleMissingLibrary       = "missing-library"
	RuleMissingRuntimeFile   = "missing-runtime-file"
	RuleMissingSymbolVersion = "missing-symbol-version"
	RuleMissingSymbol        = "missing-symbol"
	RuleUnloadableFile       = "unloadable-file"
	RuleCodeSignature        = "code-signature"
	RuleExecutableStack      = "executable-stack"
	RulePageSize             = "page-size"
	RuleMixedOpenMP          = "mixed-openmp"
	RuleMixedArchitecture    = "mixed-architecture"
	RuleMixedLibc            = "mixed-libc"
	RuleMixedGGML            = "mixed-ggml"
	RuleCPULevel             = "cpu-level"
	RuleGlibcFloor           = "glibc-floor"
	RuleLibstdcxxFloor       = "libstdcxx-floor"
	RuleMacOSFloor           = "macos-floor"
	RuleAndroidFloor         = "android-floor"
	RuleVCRuntimeFloor       = "vc-runtime-floor"
	RuleGPUTarget            = "gpu-target"
	RuleMissingGPUData       = "missing-gpu-data"
	RuleMissingKernel        = "missing-kernel"
	RuleIndexMismatch        = "index-mismatch"
	RuleBrokenLink           = "broken-link"
	RuleFlattenedLink        = "flattened-link"
	RuleNameCollision        = "name-collision"
	RuleSearchPath           = "search-path"
	RuleForbiddenFile        = "forbidden-file"
	RuleMissingLicense       = "missing-license"
	RuleSizeBudget           = "size-budget"
	RuleBundleLost           = "bundle-lost"
	RuleFileLost             = "file-lost"
	RuleFloorRaised          = "floor-raised"
	RuleGPUTargetDropped     = "gpu-target-dropped"
)

// ruleNames is in the order of a report, worst first.
var ruleNames = []string{
	RuleUnreadableFile,
	RuleFlattenedLink,
	RuleBrokenLink,
	RuleMissingLibrary,
	RuleMissingRuntimeFile,
	RuleMissingSymbolVersion,
	RuleMissingSymbol,
	RuleUnloadableFile,
	RuleCodeSignature,
	RuleExecutableStack,
	RulePageSize,
	RuleMixedArchitecture,
	RuleMixedLibc,
	RuleMixedGGML,
	RuleMixedOpenMP,
	RuleCPULevel,
	RuleGlibcFloor,
	RuleLibstdcxxFloor,
	RuleMacOSFloor,
	RuleAndroidFloor,
	RuleVCRuntimeFloor,
	RuleGPUTarget,
	RuleMissingGPUData,
	RuleMissingKernel,
	RuleIndexMismatch,
	RuleNameCollision,
	RuleSearchPath,
	RuleForbiddenFile,
	RuleMissingLicense,
	RuleBundleLost,
	RuleFileLost,
	RuleFloorRaised,
	RuleGPUTargetDropped,
	RuleSizeBudget,
}
