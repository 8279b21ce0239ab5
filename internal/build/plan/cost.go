package plan

import (
	"cmp"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/projects"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Cost is the rough CPU time of the part that a cell adds: one level for cpu, and otherwise the module with all its
// GPU targets.
func Cost(cfg *config.Config, cell matrix.Cell) time.Duration {
	needs, _ := backends.Needs(cell.Platform, cell.Backend)
	return moduleCost(needs, cfg.GPUTargets[cell.Backend])
}

func moduleCost(needs recipes.Needs, gpuTargets []string) time.Duration {
	return needs.Cost * time.Duration(cmp.Or(len(gpuTargets), needs.DefaultTargets, 1))
}

// ProjectCost is the rough CPU time of a project's own libraries and programs, for one platform.
func ProjectCost(cfg *config.Config, tree *source.Tree) time.Duration {
	return projects.Cost(tree, len(cfg.Project.Programs) > 0)
}

// HostCost is roughly what a module costs once another platform's build has compiled its device code.
func HostCost(whole time.Duration) time.Duration { return whole / 4 }
