package jobs

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
	_ "github.com/ggmlpack/ggmlpack/loader/https" // The location may be a URL.
	_ "github.com/ggmlpack/ggmlpack/loader/oci"   // Or a reference.
	"github.com/ggmlpack/ggmlpack/matrix"
)

// From names a release, and says what to choose from it.
type From struct {
	Location                                          string
	Backends, Prefer, Without                         []string
	Level, Variant, Versions, HostFile, MinMemory     string
	RequireGPU, Software, NoRuntime, Offline, Verbose bool
	// Project is what the release's must match.
	Project bundles.Project
	// PinKeys holds public keys, or the paths of their files.
	PinKeys, PinDigests []string
}

// Open loads the release.
func (f From) Open(ctx context.Context, progress *ui.Progress, more ...loader.Option) (*loader.Runtime, error) {
	source, options, err := f.Locate(progress)
	if err != nil {
		return nil, err
	}
	defer progress.EndTransfers()
	return loader.OpenSource(ctx, source, append(options, more...)...)
}

// Locate returns the release's source and the loader's options.
func (f From) Locate(progress *ui.Progress) (loader.Source, []loader.Option, error) {
	options, err := f.pins()
	if err != nil {
		return nil, nil, err
	}
	options = append(
		options,
		loader.Level(f.Level),
		loader.Variant(f.Variant),
		loader.RequireVersion(f.Versions),
		loader.LogTo(f.logger(progress)),
		loader.OnProgress(func(p loader.Progress) { progress.Transfer("download", p.AllDone, p.AllTotal) }),
		loader.OnPhase(printPhases(progress)),
	)
	options = append(options, loader.RequireProject(f.Project))
	for _, name := range f.Backends {
		options = append(options, loader.Only(matrix.Backend(name)))
	}
	for _, name := range f.Prefer {
		options = append(options, loader.Prefer(matrix.Backend(name)))
	}
	for _, name := range f.Without {
		options = append(options, loader.Without(matrix.Backend(name)))
	}
	if f.MinMemory != "" {
		size, err := config.ParseSize(f.MinMemory)
		if err != nil {
			return nil, nil, fault.Inputf("--min-memory: %w", err)
		}
		options = append(options, loader.MinMemory(uint64(size)))
	}
	if f.Offline {
		options = append(options, loader.Offline())
	}
	if f.RequireGPU {
		options = append(options, loader.RequireGPU())
	}
	if f.Software {
		options = append(options, loader.AllowSoftware())
	}
	if f.NoRuntime {
		options = append(options, loader.WithoutRuntime())
	}
	if f.HostFile != "" {
		replay, err := readHost(f.HostFile)
		if err != nil {
			return nil, nil, err
		}
		options = append(options, replay)
	}
	source, err := locate(f.Location)
	return source, options, err
}

// printPhases tells of those that only a first start has, so that later ones are silent.
func printPhases(progress *ui.Progress) func(loader.Phase, string) {
	words := map[loader.Phase]string{
		loader.PhaseDrivers: "asking the GPU drivers",
		loader.PhaseFetch:   "fetching ",
		loader.PhaseTrial:   "trying ",
	}
	return func(phase loader.Phase, subject string) {
		if words[phase] != "" {
			progress.Printf("%s%s", words[phase], subject)
		}
	}
}

func (f From) pins() ([]loader.Option, error) {
	var options []loader.Option
	for _, digest := range f.PinDigests {
		options = append(options, loader.PinDigest(digest))
	}
	keys, err := readPinKeys(f.PinKeys)
	if err != nil {
		return nil, err
	}
	if keys != nil {
		options = append(options, loader.PinKey(keys...))
	}
	return options, nil
}

// readPinKeys returns the text of each key, which may be given as a file.
func readPinKeys(pinned []string) ([]string, error) {
	var keys []string
	for _, key := range pinned {
		text, err := limits.Key.ReadFile(key)
		if err == nil {
			key = string(text)
		} else if !strings.HasPrefix(strings.TrimSpace(key), "RW") && !strings.Contains(key, "\n") {
			return nil, fault.Inputf(
				"--pin-key is neither a public key, which starts with RW, nor a file that can be read (%w)",
				errors.Unwrap(err),
			)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func readHost(path string) (loader.Option, error) {
	data, err := limits.Report.ReadFile(path)
	if path == "-" {
		data, err = limits.Report.ReadAll(os.Stdin)
	}
	if err != nil {
		return nil, fault.Inputf("cannot read the host description: %w", err)
	}
	replay, err := loader.Replay(data)
	if err != nil {
		return nil, fault.Inputf("%s: %w", path, err)
	}
	return replay, nil
}
