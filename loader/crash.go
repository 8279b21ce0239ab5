package loader

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
	"github.com/ggmlpack/ggmlpack/matrix"
)

var crashBackoff = memo.Backoff{First: 24 * time.Hour, Longest: 32 * 24 * time.Hour}

// ReportCrash tells the loader that a backend crashed in real work, in the version that was opened last. Later starts
// leave it out, with cause in the reason, until its module or its driver changes or a day has passed. Each further
// report makes that four times as long. Naming the backend with [Only] or GGMLPACK_BACKEND still loads it.
// The call uses no network, and suits the next start of a program that died, or the process that watched it.
func ReportCrash(ctx context.Context, source Source, backend matrix.Backend, cause string, options ...Option) error {
	s, err := configureHere(options)
	if err != nil {
		return err
	}
	s.only = []matrix.Backend{backend}
	s.without = nil
	s.override = ""
	r, err := lastOpened(ctx, source, s)
	if err != nil {
		return err
	}
	h, err := r.newRehearsal(ctx, r.settings)
	if err != nil {
		return err
	}
	reported := false
	for _, bundle := range loadable(r.index).Bundles {
		if bundle.Platform != h.host.Platform || bundle.Backend == matrix.CPU ||
			position(r.settings.only, bundle.Backend) < 0 {
			continue
		}
		key := crashKey(r.index.PartsOf(bundle), h.host.Driver(probeOf(bundle)))
		r.store.Answers().PutFailure(key, cmp.Or(strings.TrimSpace(cause), "no cause was given"), crashBackoff)
		reported = true
		if r.store.Answers().GetFailure(key, new(string)) == 0 {
			return r.store.Unwritable()
		}
	}
	if !reported {
		return fault.Inputf("%s has no backend %q that could be left out; the CPU's never is", r, backend)
	}
	return nil
}

func lastOpened(ctx context.Context, source Source, s *settings) (*release, error) {
	if isLocal(source) {
		return readLocal(ctx, source, s)
	}
	sh := newShelf(source, s)
	digest, _ := loadedVersions.Load(source.String())
	loaded, _ := digest.(string)
	sh.loaded = cmp.Or(loaded, sh.ledger.Opened)
	return sh.current(ctx)
}

// crashKey leaves out the boot, since a GPU's crash often ends in one.
func crashKey(parts []bundles.Part, driver host.Driver) string {
	module := slices.DeleteFunc(slices.Clone(parts), func(p bundles.Part) bool { return p.Kind != bundles.KindBackend })
	return memo.Key("crashed in use", contentOf(module...), driver.Version, driver.Release, memo.Stamp(driver.Library))
}

func (h *rehearsal) recallCrash(plan *candidate) failures {
	var cause string
	left := h.release.store.Answers().GetFailure(crashKey(plan.parts, plan.driver), &cause)
	if left == 0 || len(h.settings.only) > 0 {
		return nil
	}
	why := refuse(ReasonCrashed, "it crashed in use (%s); %s, and %s=%s uses it now",
		cause, againIn(left), backendVariable, plan.backend())
	return failures{{plan.bundle.String(), wholeBundle}: why}
}
