// Package audit tells what is missing from a native bundle for Linux, Windows or macOS, without running it.
// It judges against the bundle and a stated baseline, never against this machine. docs/audit.md describes each rule.
package audit

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/inspect/rules"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// An Option changes how an audit judges.
type Option func(*options)

type options struct {
	rules.Options
	progress io.Writer
}

// Policy reads a policy file, which can accept findings and choose the baseline. An empty path means none.
func Policy(path string) Option { return func(o *options) { o.Policy = path } }

// With adds companion packages, such as a vendor runtime that is shipped apart. Each is anything that [Path] reads.
func With(paths ...string) Option { return func(o *options) { o.With = append(o.With, paths...) } }

// Baseline sets the oldest host to serve, as settings such as "glibc=2.17", "macos=12" or "ubuntu-22.04".
// Unlike the default baseline, it also binds a release that states higher requirements.
func Baseline(settings ...string) Option {
	return func(o *options) { o.Baselines = append(o.Baselines, settings...) }
}

// Progress sets where to tell of a registry that is slow or must be asked again. By default nothing is written.
func Progress(w io.Writer) Option { return func(o *options) { o.progress = w } }

func gather(opts []Option) options {
	o := options{progress: io.Discard}
	for _, apply := range opts {
		apply(&o)
	}
	return o
}

// Path audits a release, a folder, an archive, one library, a URL or an oci:// reference.
// The error is about the input; findings are in the report.
func Path(ctx context.Context, path string, opts ...Option) (*Report, error) {
	a, err := newAuditor(ctx, opts)
	if err != nil {
		return nil, err
	}
	report, err := a.path(ctx, path)
	if err != nil {
		return nil, rules.Unreadable(err)
	}
	return export(a.Finish(redact.URLs(path), report))
}

// Parts audits each bundle of an index as it would be installed, and checks what the index states against the binaries.
// open gives a part's archive. It is called once for each part, one part at a time.
func Parts(
	ctx context.Context,
	index *bundles.Index,
	open func(bundles.Part) (io.ReadCloser, error),
	opts ...Option,
) (*Report, error) {
	return export(rules.Parts(ctx, index, open, gather(opts).Options))
}

// Diff reports what users of one release lose with the next: bundles, files, hosts and GPUs.
// It lists all that changed in [Report.Changes].
// Each of the two is anything that [Path] reads.
func Diff(ctx context.Context, oldPath, newPath string, opts ...Option) (*Report, error) {
	a, err := newAuditor(ctx, opts)
	if err != nil {
		return nil, err
	}
	a.comparing = true
	before, err := a.path(ctx, oldPath)
	if err != nil {
		return nil, rules.Unreadable(err)
	}
	after, err := a.path(ctx, newPath)
	if err != nil {
		return nil, rules.Unreadable(err)
	}
	return export(a.Compare(redact.URLs(oldPath), before, after))
}

// Why tells what keeps a library from loading on this machine, with this process's environment. Nothing of it is run.
// library is a path, or a name to be looked for as the system's loader would.
// platform and cpuFeatures describe the machine, as host.Platform and host.CPUFeatures do.
func Why(ctx context.Context, library string, platform matrix.Platform, cpuFeatures []string) (*Report, error) {
	return export(rules.Why(ctx, library, platform, cpuFeatures))
}

type auditor struct {
	*rules.Auditor
	log func(format string, args ...any)
	// manifests counts the images and indexes that have been read.
	manifests int
	// comparing is set for a diff.
	comparing bool
}

func newAuditor(ctx context.Context, opts []Option) (*auditor, error) {
	o := gather(opts)
	judge, err := rules.New(ctx, o.Options)
	log := func(format string, args ...any) { fmt.Fprintf(o.progress, format+"\n", args...) }
	return &auditor{Auditor: judge, log: log}, err
}

func (a *auditor) path(ctx context.Context, path string) (*rules.Report, error) {
	if strings.HasPrefix(strings.ToLower(path), registry.Scheme) {
		return a.reference(ctx, path)
	}
	if webAddress.MatchString(path) {
		return a.address(ctx, path)
	}
	if strings.HasSuffix(path, release.KeptSuffix) {
		return a.served(ctx, path)
	}
	if filepath.Base(path) == bundles.IndexFile || filepath.Base(path) == bundles.InstalledFile {
		path = filepath.Dir(path)
	}
	_, err := os.Stat(filepath.Join(path, rules.LayoutFile))
	if err == nil && !holdsOurImages(path, rules.ReadIndexFile(filepath.Join(path, bundles.IndexFile))) {
		return a.foreignLayout(ctx, path)
	}
	return a.Local(ctx, path)
}
