package trial

import (
	"cmp"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
	"github.com/ggmlpack/ggmlpack/matrix"
)

var crashBackoff = memo.Backoff{First: 24 * time.Hour, Longest: 32 * 24 * time.Hour}

// Crashes keeps the crashes that applications have reported of a run's backends.
type Crashes struct{ *Run }

// crashKey leaves out the boot, since a GPU's crash often ends in one.
func (r Crashes) crashKey(bundle bundles.Bundle, driver host.Driver) string {
	module := r.Release.Content(choose.OfKind(r.Release.Index.PartsOf(bundle), bundles.KindBackend)...)
	return memo.Key("crashed in use", module, driver.Version, driver.Release, memo.Stamp(driver.Library))
}

// crashKeys returns those of the release's bundles that the policy names.
func (r Crashes) crashKeys() ([]string, error) {
	var keys []string
	for _, bundle := range choose.Loadable(r.Release.Index).Bundles {
		if bundle.Platform == r.Host.Platform && bundle.Backend != matrix.CPU && r.Policy.Names(bundle.Backend) {
			keys = append(keys, r.crashKey(bundle, r.Host.Driver(choose.DriverAPI(bundle))))
		}
	}
	if len(keys) == 0 {
		return nil, fault.Inputf("%s has no backend %q that could be left out; the CPU's never is",
			r.Release, r.Policy.Only)
	}
	return keys, nil
}

// ReportCrash leaves the backend that the policy names out of later runs.
func (r Crashes) ReportCrash(cause string) error {
	keys, err := r.crashKeys()
	answers := r.Release.Store.Answers()
	for _, key := range keys {
		answers.PutFailure(key, cmp.Or(strings.TrimSpace(cause), "no cause was given"), crashBackoff)
		if answers.GetFailure(key, new(string)) == 0 {
			return r.Release.Store.Unwritable()
		}
	}
	return err
}

// ClearCrash undoes [Crashes.ReportCrash].
func (r Crashes) ClearCrash() error {
	keys, err := r.crashKeys()
	answers := r.Release.Store.Answers()
	for _, key := range keys {
		answers.Forget(key)
		if answers.GetFailure(key, new(string)) > 0 {
			return r.Release.Store.Unwritable()
		}
	}
	return err
}

func (r Crashes) reportedCrash(backend *choose.Candidate) choose.Failures {
	var cause string
	left := r.Release.Store.Answers().GetFailure(r.crashKey(backend.Bundle, backend.Driver), &cause)
	if left == 0 || len(r.Policy.Only) > 0 {
		return nil
	}
	why := choose.Refuse(choose.ReasonCrashed, "it crashed in use (%s); %s, and %s=%s uses it now",
		cause, againIn(left), choose.BackendVariable, backend.Backend())
	return choose.Failures{choose.Whole(backend.Bundle): why}
}
