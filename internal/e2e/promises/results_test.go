package promises

import (
	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/build"
	"github.com/ggmlpack/ggmlpack/internal/build/importer"
	"github.com/ggmlpack/ggmlpack/internal/build/shards"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/loader"
)

// results has the type of what each command prints under --json. A new command adds its row.
var results = map[string]any{
	"audit":            jobs.Audited{},
	"bench":            jobs.Timed{},
	"build":            build.Result{},
	"cache prune":      jobs.Pruned{},
	"check":            jobs.Checked{},
	"check --platform": jobs.Emulated{},
	"devices":          jobs.Devices{},
	"doctor":           jobs.Tools{},
	"host":             host.Description{},
	"import":           importer.Result{},
	"index.json":       bundles.Index{},
	"init":             jobs.Initialised{},
	"install":          jobs.Installed{},
	"lock":             jobs.Locked{},
	"matrix":           jobs.Cells{},
	"matrix --github": struct {
		Include []shards.Shard `json:"include"`
	}{},
	"merge":    jobs.Merged{},
	"pack":     jobs.Sent{},
	"pick":     loader.Choice{},
	"plan":     loader.Plan{},
	"publish":  jobs.Sent{},
	"sign":     jobs.Signed{},
	"smoke":    jobs.Smoked{},
	"crashed":  loader.Choice{},
	"report":   host.Description{},
	"update":   jobs.Updated{},
	"versions": jobs.StoredVersions{},
	"why":      audit.Report{},
}
