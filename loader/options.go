package loader

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const backendVariable = "GGMLPACK_BACKEND"

// Option changes how a release is chosen from, fetched or loaded.
type Option func(*settings)

type settings struct {
	offering
	only, prefer, without                     []matrix.Backend
	all, requireGPU, software, withoutRuntime bool
	// override is the value of GGMLPACK_BACKEND.
	override                         string
	level, variant, versions, commit string

	project   bundles.Project
	minMemory uint64

	host *host.Description
	// replay comes with a host from a report, and replayed holds what it says of this release.
	replay   replay
	replayed failures
	// loadingOn is set where only this platform's loadable parts matter.
	loadingOn matrix.Platform
	// heldCore is the ID of the core that this process has loaded.
	heldCore  string
	store     string
	timeout   time.Duration
	recheck   bool
	logger    *slog.Logger
	progress  func(Progress)
	phase     func(Phase, string)
	offline   bool
	verifiers []func(context.Context, Source, []byte) error
	// digest is the pinned one, in lower case and without its prefix.
	digest string
	// rehearsed is told of each rehearsal that has ended.
	rehearsed func(*rehearsal, error)
}

// Only loads exactly these backends, beside the CPU's, and fails if one cannot be used. "cuda" stands for cuda13 or else
// cuda12. With "cpu" alone no GPU driver is opened. It overrides GGMLPACK_BACKEND.
func Only(backends ...matrix.Backend) Option {
	return func(s *settings) { s.only = append(s.only, backends...) }
}

// Prefer puts these backends first in the order that each GPU tries. With "cpu" among them, the order ends there.
func Prefer(backends ...matrix.Backend) Option {
	return func(s *settings) { s.prefer = append(s.prefer, backends...) }
}

// Without leaves these backends out, whoever names them. Their drivers are not opened.
func Without(backends ...matrix.Backend) Option {
	return func(s *settings) { s.without = append(s.without, backends...) }
}

// MinMemory leaves out each GPU that has fewer bytes of memory in all. One whose driver does not tell is kept.
func MinMemory(bytes uint64) Option { return func(s *settings) { s.minMemory = bytes } }

// Offline starts from what is stored, with no network call. If no stored version can start, that is [ErrNotStored].
// A backend whose parts are not stored is passed over until [Update] has fetched them.
func Offline() Option { return func(s *settings) { s.offline = true } }

// AllUsable loads every backend that can reach a GPU, and not only the best one for each.
func AllUsable() Option { return func(s *settings) { s.all = true } }

// RequireGPU makes it an [*UnusableError] if no real GPU can be used.
func RequireGPU() Option { return func(s *settings) { s.requireGPU = true } }

// AllowSoftware lets a software device, such as lavapipe, serve a backend that has no real one. So does naming the backend.
func AllowSoftware() Option { return func(s *settings) { s.software = true } }

// Level loads this CPU level, and fails if the CPU cannot run it.
func Level(name string) Option { return func(s *settings) { s.level = name } }

// Variant prefers the bundles of this variant to the plain ones. A name that neither the release nor the loader knows is an error.
func Variant(name string) Option { return func(s *settings) { s.variant = name } }

// RequireVersion refuses a release whose ggml lies outside a range such as "^1.1" or ">=0.24, <2".
func RequireVersion(versions string) Option { return func(s *settings) { s.versions = versions } }

// RequireCommit refuses a release whose ggml commit does not start with these seven or more digits.
func RequireCommit(commit string) Option { return func(s *settings) { s.commit = commit } }

// WithoutRuntime leaves vendor runtimes out, for machines that have the vendor's SDK on their library path.
func WithoutRuntime() Option { return func(s *settings) { s.withoutRuntime = true } }

// ForHost makes [Pick] and [Install] choose for a described machine. [Open] refuses it.
func ForHost(description *host.Description) Option { return func(s *settings) { s.host = description } }

// StoreIn moves the store, which is otherwise under GGMLPACK_CACHE or the user's cache folder.
func StoreIn(dir string) Option { return func(s *settings) { s.store = dir } }

// Timeout sets the deadline of each child process that asks a driver (20 s) or tries a backend (2 min).
// GGMLPACK_TIMEOUT overrides it.
func Timeout(limit time.Duration) Option { return func(s *settings) { s.timeout = limit } }

// Recheck trusts nothing that is remembered: drivers are asked, backends tried and files hashed again.
func Recheck() Option { return func(s *settings) { s.recheck = true } }

// LogTo sends the loader's log and ggml's to logger in place of [slog.Default].
func LogTo(logger *slog.Logger) Option { return func(s *settings) { s.logger = logger } }

// OnProgress has report called as archives arrive. Parts arrive side by side, so calls may overlap.
// [OnPhase] tells of the other steps.
func OnProgress(report func(Progress)) Option { return func(s *settings) { s.progress = report } }

// VerifyIndex has verify approve the bytes of the index before anything in it is used, also when they come from the store.
// It should read a signature through the source that it is given, which keeps a copy for use offline.
func VerifyIndex(verify func(ctx context.Context, source Source, index []byte) error) Option {
	return func(s *settings) { s.verifiers = append(s.verifiers, verify) }
}

func (s *settings) openStore() *store.Store {
	st := store.At(s.store)
	st.Rehash = s.recheck
	return st
}

func apply(options []Option) *settings {
	s := &settings{}
	for _, option := range options {
		option(s)
	}
	if s.logger == nil {
		s.logger = slog.Default()
	}
	return s
}

// configure applies the options and then the end user's variables.
func configure(options []Option) (*settings, error) {
	s := apply(options)
	var err error
	if s.timeout, err = child.Timeout(s.timeout); err != nil {
		return nil, err
	}
	s.override = os.Getenv(backendVariable)
	if s.override == "" && s.host != nil {
		s.override = s.host.Variables[backendVariable]
	}
	return s, nil
}
