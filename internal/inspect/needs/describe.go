package needs

import (
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// Describe returns requirements as words that complete "it needs ...".
func Describe(requirements []bundles.Requirement) string {
	var parts []string
	for _, r := range requirements {
		switch r.Type {
		case bundles.RequireHostLibraries:
			parts = append(parts, "the host's "+strings.Join(r.Names, ", "))
		case bundles.RequireCPUFeatures:
			parts = append(parts, "a CPU with "+strings.Join(r.Names, " "))
		case bundles.RequireGPUTargets:
			words := []string{"a GPU for"}
			for _, target := range r.Targets {
				words = append(words, target.Name)
			}
			parts = append(parts, strings.Join(words, " "))
		default:
			parts = append(parts, strings.TrimSpace(string(r.Type)+" "+r.Min))
		}
	}
	if len(parts) == 0 {
		return "only the baseline"
	}
	return strings.Join(parts, "; ")
}
