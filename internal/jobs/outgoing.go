package jobs

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/oci"
)

// Outgoing is what packing and publishing share: the release, and the rules for letting it out.
type Outgoing struct {
	// Release is a folder, or anything else that a release can be fetched from.
	Release, Config, MaxSize, Prefix, Layout string
	Partial, DryRun, TakeOver, NoSmoke       bool
	// KeyFile holds the key that signs a recall notice.
	KeyFile string
	// PinKeys holds public keys, or the paths of their files. If there are any, one must have signed the release.
	PinKeys []string
	// Channels, Keep and Limits are as in [publish.Options].
	Channels, Limits []string
	Keep             int
	// Runnable, if it is set, makes what goes to a registry images that an engine can run.
	Runnable oci.Runnable
}

// Sent tells what became of each artifact. Digest is the one to pin, if the index went with them.
type Sent struct {
	Destination string             `json:"destination"`
	Digest      string             `json:"digest,omitempty"`
	Artifacts   []publish.Artifact `json:"artifacts"`
	Smoke       []SmokeOutcome     `json:"smoke,omitempty"`
	// Others tells of the destinations after the first.
	Others []Delivered `json:"others,omitempty"`
}

// Delivered is [Sent] for one more destination.
type Delivered struct {
	Destination string             `json:"destination"`
	Digest      string             `json:"digest,omitempty"`
	Artifacts   []publish.Artifact `json:"artifacts"`
}

// read checks the flags against the formats in use, and joins them with the configuration.
func (o Outgoing) read(progress *ui.Progress, used []format, tag string) (publish.Options, settings, error) {
	s := settings{tag: tag, prefix: o.Prefix, runnable: o.Runnable}
	var err error
	if s.config, err = config.Load(o.Config); err != nil {
		return publish.Options{}, s, err
	}
	if err := s.readLayout(o.Layout); err != nil {
		return publish.Options{}, s, err
	}
	if err := checkFlags(o.givenFlags(s), used); err != nil {
		return publish.Options{}, s, err
	}
	options, err := o.options(s.config, used)
	options.Log = progress
	options.SignNotice = newSigner(progress, o.KeyFile).sign
	return options, s, err
}

// givenFlags lists those that were given, of the flags that only some formats take.
func (o Outgoing) givenFlags(s settings) []string {
	var given []string
	for _, flag := range []struct {
		name  string
		given bool
	}{
		{"--tag", s.tag != ""},
		{"--prefix", s.prefix != ""},
		{"--layout", s.llamaSharp},
		{"--layout " + nodeLlamaCpp, s.nodeLlamaCpp != ""},
		{"--take-over", o.TakeOver},
		{"--channel", len(o.Channels) > 0},
		{"--keep", o.Keep != 0},
		{"--base", len(o.Runnable.Bases) > 0},
		{"--entrypoint", o.Runnable.Entrypoint != ""},
	} {
		if flag.given {
			given = append(given, flag.name)
		}
	}
	return given
}

// checkFlags refuses a flag that none of the formats in use takes.
func checkFlags(given []string, used []format) error {
	for _, flag := range given {
		takes := func(f format) bool { return slices.Contains(f.flags, flag) }
		if !slices.ContainsFunc(used, takes) {
			owner := formats[slices.IndexFunc(formats, takes)]
			return fault.Inputf("%s goes with the format %s, and this is %s", flag, owner.names[0], used[0].names[0])
		}
	}
	return nil
}

func (o Outgoing) options(cfg *config.Config, used []format) (publish.Options, error) {
	options := publish.Options{
		Policy:   cfg.Audit.Policy,
		DryRun:   o.DryRun,
		TakeOver: o.TakeOver,
		Channels: o.Channels,
		Keep:     o.Keep,
	}
	var err error
	// A configuration that lists neither platforms nor backends asks for whatever can be built.
	if !o.Partial && len(cfg.Platforms)+len(cfg.Backends) > 0 {
		options.Wanted = plan.Wanted(cfg)
	}
	if o.MaxSize != "" {
		if options.MaxSize, err = config.ParseSize(o.MaxSize); err != nil {
			return options, fault.Inputf("--max-size: %w", err)
		}
	}
	if o.Keep < 0 {
		return options, fault.Inputf("--keep takes the number of versions to keep, which is at least 1")
	}
	for _, pattern := range o.Channels {
		if _, err := path.Match(pattern, ""); err != nil {
			return options, fault.Inputf("--channel %q is neither a tag nor a pattern such as v*", pattern)
		}
	}
	options.Limits, err = parseLimits(o.Limits, used)
	return options, err
}

func parseLimits(names []string, used []format) ([]publish.Limits, error) {
	var parsed []publish.Limits
	for _, name := range names {
		limits := publish.Limits(strings.ToLower(strings.TrimSpace(name)))
		has := func(f format) bool { return limits == publish.NoLimits || slices.Contains(f.limits, limits) }
		owner := slices.IndexFunc(formats, has)
		if owner < 0 {
			return nil, fault.Inputf("unknown limits %q; use %s", name, LimitNames())
		}
		if !slices.ContainsFunc(used, has) {
			return nil, fault.Inputf("--limits %s goes with %s", limits, formats[owner].destination)
		}
		parsed = append(parsed, limits)
	}
	return parsed, nil
}

// keepSymbols saves the symbols of a release that is about to reach users from the next build.
func keepSymbols(rel *publish.Release) error {
	if rel.DryRun {
		return nil
	}
	err := (&release.Release{Dir: rel.Dir, Index: rel.Index}).KeepSymbols()
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		// No build can change this folder either.
		return nil
	}
	return err
}
