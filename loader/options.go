package loader

import (
	"context"
	"log/slog"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Option changes how a release is chosen from, fetched or loaded.
type Option func(*settings)

// Only loads exactly these backends, beside the CPU's, and fails if one cannot be used. "cuda" stands for cuda13 or else
// cuda12. With "cpu" alone no GPU driver is opened. It overrides GGMLPACK_BACKEND.
func Only(backends ...matrix.Backend) Option {
	return func(s *settings) { s.Trial.Policy.Only = append(s.Trial.Policy.Only, backends...) }
}

// Prefer puts these backends first in the order that each GPU tries. With "cpu" among them, the order ends there.
func Prefer(backends ...matrix.Backend) Option {
	return func(s *settings) { s.Trial.Policy.Prefer = append(s.Trial.Policy.Prefer, backends...) }
}

// Without leaves these backends out, whoever names them. Their drivers are not opened.
func Without(backends ...matrix.Backend) Option {
	return func(s *settings) { s.Trial.Policy.Without = append(s.Trial.Policy.Without, backends...) }
}

// MinMemory leaves out each GPU that has fewer bytes of memory in all. One whose driver does not tell is kept.
func MinMemory(bytes uint64) Option { return func(s *settings) { s.Trial.Policy.MinMemory = bytes } }

// Offline starts from what is stored, with no network call. If no stored version can start, that is [ErrNotStored].
// A backend whose parts are not stored is passed over until [Update] has fetched them.
func Offline() Option { return func(s *settings) { s.Offline = true } }

// AllUsable loads every backend that can reach a GPU, and not only the best one for each.
func AllUsable() Option { return func(s *settings) { s.Trial.Policy.AllUsable = true } }

// RequireGPU makes it an [*UnusableError] if no real GPU can be used.
func RequireGPU() Option { return func(s *settings) { s.Trial.Policy.RequireGPU = true } }

// AllowSoftware lets a software device, such as lavapipe, serve a backend that has no real one. So does naming the backend.
func AllowSoftware() Option { return func(s *settings) { s.Trial.Policy.AllowSoftware = true } }

// Level loads this CPU level, and fails if the CPU cannot run it.
func Level(name string) Option { return func(s *settings) { s.Trial.Policy.Level = name } }

// Variant prefers the bundles of this variant to the plain ones. A name that neither the release nor the loader knows is an error.
func Variant(name string) Option { return func(s *settings) { s.Trial.Policy.Variant = name } }

// RequireVersion refuses a release whose ggml lies outside a range such as "^1.1" or ">=0.24, <2".
func RequireVersion(versions string) Option {
	return func(s *settings) { s.Trial.Policy.Required.Versions = versions }
}

// RequireCommit refuses a release whose ggml commit does not start with these seven or more digits.
func RequireCommit(commit string) Option {
	return func(s *settings) { s.Trial.Policy.Required.Commit = commit }
}

// WithoutRuntime leaves vendor runtimes out, for machines that have the vendor's SDK on their library path.
func WithoutRuntime() Option { return func(s *settings) { s.Trial.Policy.WithoutRuntime = true } }

// ForHost makes [Pick] and [Install] choose for a described machine. [Open] refuses it.
func ForHost(description *host.Description) Option {
	return func(s *settings) { s.Trial.Host = description }
}

// StoreIn moves the store, which is otherwise under GGMLPACK_CACHE or the user's cache folder.
func StoreIn(dir string) Option { return func(s *settings) { s.Reader.StoreDir = dir } }

// Timeout sets the deadline of each child process that asks a driver (20 s) or tries a backend (2 min).
// Without it, a backend that is compiling its kernels gets up to 30 min. GGMLPACK_TIMEOUT overrides it.
func Timeout(limit time.Duration) Option { return func(s *settings) { s.Trial.Timeout = limit } }

// RequireHashes refuses an installed folder whose binaries have been changed, even by stripping or signing them.
// Without it and without a pin, a binary needs only the build ID that the index gives.
func RequireHashes() Option { return func(s *settings) { s.Reader.RequireHashes = true } }

// Recheck trusts nothing that is remembered: drivers are asked, backends tried and files hashed again.
func Recheck() Option {
	return func(s *settings) {
		s.Trial.Recheck = true
		s.Reader.Recheck = true
	}
}

// LogTo sends the loader's log and ggml's to logger in place of [slog.Default].
func LogTo(logger *slog.Logger) Option { return func(s *settings) { s.Reader.Events.Logger = logger } }

// OnProgress has report called as parts arrive, side by side.
// [OnPhase] tells of the other steps.
func OnProgress(report func(Progress)) Option {
	return func(s *settings) { s.Reader.Events.OnProgress = report }
}

// OnPhase has report called as each phase begins. What is stored or remembered has no phase. Calls may overlap.
func OnPhase(report func(phase Phase, subject string)) Option {
	return func(s *settings) { s.Reader.Events.OnPhase = report }
}

// RequireProject refuses a release unless its project, such as llama.cpp, is the one that a binding was written for.
// Fields that are empty match anything. Version is exact, as in "b6123", or a range such as "~0.5", and Commit is seven or
// more of its first digits.
func RequireProject(want bundles.Project) Option {
	return func(s *settings) { s.Trial.Policy.Required.Project = want }
}

// ForProgram says which program the caller will give to [Runtime.Command]. If that is one of the release's, a version
// in which it is missing or crashes at once gives way to one in which it works.
func ForProgram(name string) Option { return func(s *settings) { s.Program = name } }

// PinDigest refuses any release but the one whose index has this SHA-256, which `ggmlpack publish` prints.
// The index names every file by its hash, so this pins them all. Where a newer version has taken over a published
// folder, the pinned one is found among those that the folder keeps.
func PinDigest(digest string) Option {
	return func(s *settings) {
		s.Reader.Digest = fetch.BareDigest(digest)
		s.addVerifier(fetch.DigestVerifier(digest), s.Reader.Digest)
	}
}

// PinKey refuses a release unless its index is signed by one of these minisign public keys. Each is a key's one line,
// or the text of its file.
func PinKey(keys ...string) Option {
	return func(s *settings) { s.addVerifier(fetch.KeyVerifier(keys), keys...) }
}

// VerifyIndex has verify approve the bytes of the index before anything in it is used, also when they come from the store.
// It should read a signature through the source that it is given, which keeps a copy for use offline.
// A publisher's recall notice is given to it in the same way.
func VerifyIndex(verify func(ctx context.Context, source Source, index []byte) error) Option {
	return func(s *settings) { s.addVerifier(verify, "the application's own") }
}

// DownloadFrom lets [Prepare] fetch the backends that its own source lacks from a release with the same core.
// Pins then apply to that release. If no version of it with that core is offered or stored, the plan does without it.
// [Update] takes the option too, and then updates those backends.
func DownloadFrom(release Source) Option { return func(s *settings) { s.DownloadFrom = release } }

// BackendsIn lets [Prepare] take a backend that an installed folder lacks from these folders. Its files lie there as
// they would in that folder, and are checked against its index.
func BackendsIn(dirs ...string) Option {
	return func(s *settings) { s.BackendDirs = append(s.BackendDirs, dirs...) }
}

// RuntimeIn lets [Prepare] take a vendor's library that an installed folder lacks from these folders, by its file name.
// Such a library is not checked against the index.
func RuntimeIn(dirs ...string) Option {
	return func(s *settings) { s.RuntimeDirs = append(s.RuntimeDirs, dirs...) }
}

// Avoid makes [Prepare] choose again without a backend that the program could not load. why goes into the rejection.
func Avoid(backend matrix.Backend, why string) Option {
	return func(s *settings) { s.Trial.Policy.Avoided[backend] = why }
}
