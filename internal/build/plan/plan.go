// Package plan turns selectors into cells, and cells into the jobs that compile their parts. It builds nothing.
package plan

import (
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/libnames"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/companion"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Plan is the parts that a selection needs. The matrix is a sum: each is here once, however many cells share it.
// It is never changed once made.
type Plan struct {
	Source *source.Tree
	// Head is what the release says of itself.
	Head bundles.Index
	// Jobs are by platform, and each comes after all that it rests on.
	Jobs    []*Job
	Skipped []Skip
	// Go compiles the chooser's companion. It is nil if no core gets one.
	Go *companion.Go
}

// Job is one CMake build tree and the parts that it compiles, which are all of one kind.
type Job struct {
	Spec    *cmake.Spec
	Parts   []*Part
	RestsOn RestsOn
	// Cost is the rough CPU time of one part.
	Cost time.Duration
	// SharedWork names what the job has in common with those of other platforms, or is empty.
	SharedWork string
	// SharesDeviceCode is set when that work is device code. Only the first of those jobs has the whole cost.
	SharesDeviceCode bool
}

// RestsOn names the parts that a job's own are packed and audited with.
type RestsOn struct {
	// Core is the platform's. Only the core's own job has none.
	Core *Part
	// Levels are the platform's CPU levels, of which a bundle needs one. The core and the levels themselves have none.
	Levels []*Part
	// Module is the backend's module that a linked libggml imports.
	Module *Part
	// Chooser is the libggml that a core ships in place of its own.
	Chooser *Part
}

// KindChooser marks the second compile of libggml, with the chooser's layer in it. That file and the companion go into
// the core's part, so that every way of publishing carries them. No part of this kind reaches a release.
const KindChooser bundles.Kind = "chooser"

// Part is one result of a job, with a cache entry of its own.
type Part struct {
	bundles.Part
	// Targets are CMake's, dependencies first.
	Targets []string
	// Inputs are all that decides the result. Its key in the cache is their hash.
	Inputs cache.Inputs

	// Dev holds the headers and link files of a core or a project.
	Dev *bundles.Part
	// Linked is a level again, under the one name that a linked libggml imports.
	Linked *bundles.Part
}

// Skip is some cells of one backend that are not built, for one reason.
type Skip struct {
	// Name is platform/backend.
	Name   string
	Levels []string
	Reason string
	// Outright is set if one of them was named without a glob.
	Outright bool
}

// Gives lists the parts that are sure to come of the plan. Whether a module has a runtime part, and a project a part
// for its programs, shows only in the built files.
func (p *Plan) Gives() []bundles.Part {
	var parts []bundles.Part
	for _, job := range p.Jobs {
		for _, part := range job.Parts {
			parts = append(parts, part.Part)
			if part.Dev != nil {
				parts = append(parts, *part.Dev)
			}
			if part.Linked != nil {
				parts = append(parts, *part.Linked)
			}
		}
	}
	return parts
}

// Kind is that of all the job's parts.
func (j *Job) Kind() bundles.Kind { return j.Parts[0].Kind }

// InEveryBundle reports whether no bundle of the platform is whole without this job.
func (j *Job) InEveryBundle() bool {
	return j.Kind() != bundles.KindBackend && j.Parts[0].Variant != bundles.Linked
}

// LevelPart returns a CPU level's part, and the name that ggml gives its module.
func LevelPart(platform matrix.Platform, level matrix.Level) (bundles.Part, string) {
	part := bundles.Part{Kind: bundles.KindLevel, Platform: platform, Level: level.Name, Rank: level.Rank}
	if len(level.Features) > 0 {
		part.Requires = []bundles.Requirement{{Type: bundles.RequireCPUFeatures, Names: level.Features}}
	}
	return part, libnames.LevelTarget(platform, level.Name)
}

func withID(part bundles.Part) bundles.Part {
	part.ID = release.PartID(part)
	return part
}
