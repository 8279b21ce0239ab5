package audit

import "github.com/ggmlpack/ggmlpack/internal/inspect/rules"

// The names of the rules, as [Finding] and policy files hold them. docs/audit.md describes each.
const (
	RuleUnreadableFile       = rules.RuleUnreadableFile
	RuleMissingLibrary       = rules.RuleMissingLibrary
	RuleMissingRuntimeFile   = rules.RuleMissingRuntimeFile
	RuleMissingSymbolVersion = rules.RuleMissingSymbolVersion
	RuleMissingSymbol        = rules.RuleMissingSymbol
	RuleUnloadableFile       = rules.RuleUnloadableFile
	RuleCodeSignature        = rules.RuleCodeSignature
	RuleExecutableStack      = rules.RuleExecutableStack
	RulePageSize             = rules.RulePageSize
	RuleMixedOpenMP          = rules.RuleMixedOpenMP
	RuleMixedArchitecture    = rules.RuleMixedArchitecture
	RuleMixedLibc            = rules.RuleMixedLibc
	RuleMixedGGML            = rules.RuleMixedGGML
	RuleCPULevel             = rules.RuleCPULevel
	RuleGlibcFloor           = rules.RuleGlibcFloor
	RuleLibstdcxxFloor       = rules.RuleLibstdcxxFloor
	RuleMacOSFloor           = rules.RuleMacOSFloor
	RuleAndroidFloor         = rules.RuleAndroidFloor
	RuleVCRuntimeFloor       = rules.RuleVCRuntimeFloor
	RuleGPUTarget            = rules.RuleGPUTarget
	RuleMissingGPUData       = rules.RuleMissingGPUData
	RuleMissingKernel        = rules.RuleMissingKernel
	RuleIndexMismatch        = rules.RuleIndexMismatch
	RuleBrokenLink           = rules.RuleBrokenLink
	RuleFlattenedLink        = rules.RuleFlattenedLink
	RuleNameCollision        = rules.RuleNameCollision
	RuleSearchPath           = rules.RuleSearchPath
	RuleForbiddenFile        = rules.RuleForbiddenFile
	RuleMissingLicense       = rules.RuleMissingLicense
	RuleSizeBudget           = rules.RuleSizeBudget
	RuleBundleLost           = rules.RuleBundleLost
	RuleFileLost             = rules.RuleFileLost
	RuleFloorRaised          = rules.RuleFloorRaised
	RuleGPUTargetDropped     = rules.RuleGPUTargetDropped
)
