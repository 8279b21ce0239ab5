// Package start carries out what package versions decides. It asks the source, has versions fetched and tried, and
// keeps the ledger. Each of the loader's calls is one depth of such a start.
package start

import (
	"os"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/trial"
)

// Options are all that a caller has asked for. Functions take them by value, and change only their own copy.
type Options struct {
	Trial  trial.Options
	Reader fetch.Reader
	// Trust names the reader's verifiers, so that the store can tell applications with different pins apart.
	Trust   []string
	Offline bool
	// Program is the name of a program that the caller will run, which may be one of the release's.
	Program string
	// DownloadFrom, BackendDirs and RuntimeDirs add to an installed folder, for a plan.
	DownloadFrom fetch.Source
	BackendDirs  []string
	RuntimeDirs  []string
}

const (
	// indexWait is how long a start that has a stored version waits for the source's answer.
	indexWait = 5 * time.Second
	// onDemandIndexWait is that for the first download on demand, which a start can do without.
	onDemandIndexWait = 10 * time.Second

	updateWaitVariable = "GGMLPACK_UPDATE_WAIT"
	usualUpdateWait    = 4 * time.Second
)

// updateWait returns how long a start that has a working version spends on the download of a new one. Each trial of
// the new one gets twice that.
func updateWait() (time.Duration, error) {
	text := os.Getenv(updateWaitVariable)
	if text == "" {
		return usualUpdateWait, nil
	}
	wait, err := time.ParseDuration(text)
	if err != nil || wait <= 0 {
		return 0, fault.Inputf("%s is %q; write a time with its unit, such as 30s", updateWaitVariable, text)
	}
	return wait, nil
}

// warnOfUnmet tells of each preference that the release holds nothing for.
func (o Options) warnOfUnmet(policy choose.Policy, index *bundles.Index) {
	logger := o.Reader.Events.Logger
	variant, backends := policy.Unmet(index.Bundles)
	if variant != "" {
		logger.Warn("the release has no bundle of the preferred variant", "variant", variant)
	}
	for _, name := range backends {
		logger.Warn("the release has no bundle of the preferred backend", "backend", name)
	}
}
