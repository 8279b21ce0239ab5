// Package loader picks the ggml bundles that suit this machine, fetches them, and loads them without cgo.
//
//	func main() {
//		loader.Init()
//		rt, err := loader.Open(ctx, "./dist")
//		...
//		device := rt.Default()
//	}
//
// Most calls are depths of one start:
//   - [Choose] chooses from an index for a described machine, and reads nothing else;
//   - [Pick] also reads the index and asks this machine's drivers;
//   - [Prepare] also fetches the choice and tries it in child processes;
//   - [Open] also loads it.
//
// [Install] lays the choice out in a folder, [Update] prepares it for the next start, and [Report] describes it for a
// support request.
//
// A process holds one ggml, which is never unloaded. All functions and methods are safe for use by many goroutines.
package loader

import (
	"context"
	"io/fs"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/start"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
)

// Init must be the first line of main, or stand in an init function. GPU drivers and modules are first tried in a second
// copy of the program, where Init does the trying and exits. In the program itself it returns at once.
func Init() { child.Serve() }

// Source supplies a release: its index and the small files beside it through ReadFile, and its parts through
// OpenArchive. The loader retries, resumes and checks every archive against the index, and keeps what ReadFile gave for
// use offline. An error that wraps [fs.ErrNotExist] or [fs.ErrPermission] is not retried. String names the release in
// messages and in the store, and holds no secret.
type Source = fetch.Source

// Locate returns the source for a release folder, an installed folder, a bundle archive or an HTTPS URL.
// In a published folder, NAME-VERSION.index.json stands for that version.
// A program that takes URLs imports loader/https, and one that takes oci:// references loader/oci.
// For "" it looks where GGMLPACK_RELEASE says, or else beside the executable and in the folder "ggml" there.
func Locate(from string) (Source, error) { return fetch.Locate(from) }

// FS returns the source for a release or installed folder in files. It may lie up to four folders below the root,
// as go:embed puts it, if it is the only one there.
func FS(files fs.FS) Source { return fetch.FS(files) }

// Open loads the best that this machine can run from a release. [Locate] says what from may be.
func Open(ctx context.Context, from string, options ...Option) (*Runtime, error) {
	source, err := Locate(from)
	if err != nil {
		return nil, err
	}
	return OpenSource(ctx, source, options...)
}

// OpenSource is [Open] for any source.
func OpenSource(ctx context.Context, source Source, options ...Option) (*Runtime, error) {
	o, err := configureHere(options)
	if err != nil {
		return nil, err
	}
	if o.DownloadFrom != nil || len(o.BackendDirs)+len(o.RuntimeDirs) > 0 {
		o.Reader.Events.Logger.Warn("BackendsIn, DownloadFrom and RuntimeIn have no effect on Open; they are for Prepare")
	}
	selection, err := start.ForLoading(ctx, source, o)
	if err != nil {
		return nil, err
	}
	rt := &Runtime{selection: selection, options: o}
	if err := rt.load(ctx); err != nil {
		return nil, err
	}
	selection.Commit(ctx)
	return rt, nil
}

// Pick says what [Open] would try and what that would download. It fetches no part, and changes nothing.
// With [DownloadFrom] it says that of [Prepare].
// With an [*UnusableError] it still returns the choice, as far as it got.
func Pick(ctx context.Context, source Source, options ...Option) (*Choice, error) {
	o, err := configure(options)
	if err != nil {
		return nil, err
	}
	return start.Pick(ctx, source, o)
}

// Choose says what a release would load on a described machine. It reads nothing but its arguments.
// With an [*UnusableError] it still returns the choice, as far as it got.
func Choose(index *bundles.Index, machine *host.Description, options ...Option) (*Choice, error) {
	result, err := chooseFor(index, machine, options)
	if result == nil {
		return nil, err
	}
	return &result.Choice, err
}

func chooseFor(index *bundles.Index, machine *host.Description, options []Option) (*choose.Result, error) {
	o := apply(options).Trial
	o.Policy.Override = machine.Variables[choose.BackendVariable]
	policy, err := o.Policy.Resolve(index.Bundles)
	if err != nil {
		return nil, err
	}
	var failed choose.Failures
	if o.Replayed != nil {
		failed = o.Replayed(index)
	}
	return choose.Choose(index, machine, policy, failed)
}
