package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// DownloadFrom lets [Prepare] fetch the backends that its own source lacks from a release with the same core.
// Pins then apply to that release. If it cannot be reached, or has another core, the plan does without it.
func DownloadFrom(release Source) Option { return func(s *settings) { s.download = release } }

// onDemand is a second release, and the IDs of the parts that come from it.
type onDemand struct {
	*release
	parts []string
}

// indexPatience is how long a start waits for the second release, which it can do without.
const indexPatience = 10 * time.Second

// withoutNames returns settings for reading one of two releases, which need not know a name that the other does.
func (s *settings) withoutNames() *settings {
	bare := *s
	bare.only = nil
	bare.prefer = nil
	bare.without = nil
	bare.override = ""
	bare.variant = ""
	return &bare
}

// addDownloads adds to the index the bundles that only the second release has, and makes s the release's settings.
func (r *release) addDownloads(ctx context.Context, s *settings, absent []bundles.Bundle) error {
	cpuOnly := slices.Equal(s.only, []matrix.Backend{matrix.CPU}) ||
		len(s.only) == 0 && strings.EqualFold(strings.TrimSpace(s.override), string(matrix.CPU))
	if !cpuOnly {
		limited, cancel := context.WithTimeout(ctx, indexPatience)
		defer cancel()
		other, err := readRelease(limited, s.download, s.withoutNames())
		if ctx.Err() != nil || errors.Is(err, ErrUntrusted) || fault.IsInput(err) && !errors.Is(err, ErrNoRelease) {
			return cmp.Or(ctx.Err(), err)
		}
		if err == nil {
			err = r.takeBundles(other, s.loadingOn)
		}
		if err != nil {
			s.logger.Warn("nothing is downloaded; only the installed backends are used", "release",
				s.download.String(), "cause", err)
		}
	}
	r.settings = s
	return s.resolve(&bundles.Index{Bundles: slices.Concat(r.index.Bundles, absent)})
}

func (r *release) takeBundles(other *release, platform matrix.Platform) error {
	r.more = &onDemand{release: other}
	var err error
	for _, bundle := range loadable(other.index).Bundles {
		if bundle.Platform != platform || bundle.Backend == matrix.CPU || r.lists(bundle) {
			continue
		}
		i := slices.IndexFunc(r.index.Bundles, func(own bundles.Bundle) bool {
			return own.Backend == matrix.CPU && slices.Equal(coreHashes(r.index, own), coreHashes(other.index, bundle))
		})
		if i < 0 {
			err = fmt.Errorf("%s has another build of ggml than %s; name the release that this folder came from",
				other.source, r.source)
			continue
		}
		parts := other.index.PartsOf(bundle)
		bundle.Parts = slices.Clone(r.index.Bundles[i].Parts)
		for _, part := range parts {
			if part.Kind == bundles.KindBackend || part.Kind == bundles.KindRuntime {
				r.index.Parts = append(slices.DeleteFunc(r.index.Parts, func(p bundles.Part) bool { return p.ID == part.ID }),
					part)
				bundle.Parts = append(bundle.Parts, part.ID)
				r.more.parts = append(r.more.parts, part.ID)
			}
		}
		r.index.Bundles = append(r.index.Bundles, bundle)
	}
	if len(r.more.parts) > 0 {
		return nil
	}
	return err
}

// coreHashes leaves out the companion, which changes with ggmlpack's version.
func coreHashes(index *bundles.Index, bundle bundles.Bundle) []string {
	var hashes []string
	for _, part := range index.PartsOf(bundle) {
		for _, file := range part.Files {
			if part.Kind == bundles.KindCore && file.Role == bundles.RoleLibrary {
				hashes = append(hashes, file.SHA256)
			}
		}
	}
	return hashes
}

// among returns those of the parts that come from the second release. They find the core already loaded.
func (d *onDemand) among(parts []bundles.Part) []bundles.Part {
	if d == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(parts), func(p bundles.Part) bool { return !slices.Contains(d.parts, p.ID) })
}
