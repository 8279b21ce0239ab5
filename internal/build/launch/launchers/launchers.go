// Package launchers is the table of the launchers that ggmlpack brings.
package launchers

import (
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/budget"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/cudasplit"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/hipsplit"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/objects"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/shareobj"
)

// All lists them from the compiler outwards. A new one goes after shareobj, which hands its compiles straight to the
// user's launcher, and before objects, which must know all that stands between it and the compiler.
func All() launch.Table {
	return launch.Table{
		shareobj.For,
		cudasplit.For,
		hipsplit.For,
		objects.For,
		budget.For,
	}
}
