package shards

import (
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends"
)

// setupNDK is what .github/workflows/bundles.yaml calls Android's compiler in its setup step.
const setupNDK = "android-ndk"

// setupFor names what a machine needs beyond the lock and its image, and warns of each SDK that the workflow cannot
// install.
func setupFor(request Request, l *load) string {
	var names []string
	for _, cell := range l.cells {
		if cell.Platform.OS() == "android" {
			names = append(names, setupNDK)
		}
		needs, _ := backends.Needs(cell.Platform, cell.Backend)
		// The user's own SDK, where it displaces a locked one, is there already.
		if request.usesLock(needs) || needs.SDK.VariableFirst && !request.System {
			continue
		}
		if name := backends.Installer(cell.Platform, cell.Backend); name != "" {
			names = append(names, name)
		} else if needs.SDK.Name != "" {
			request.Say(
				"warning: %s needs %s, which does not come from the lock; install it with the workflow's `prepare` script",
				l.name, needs.SDK.Name,
			)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}
