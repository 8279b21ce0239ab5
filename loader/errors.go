package loader

import (
	"errors"

	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/start"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// The errors that a caller can test for with [errors.Is]. See also [UnusableError], and those of package bundles.
var (
	// ErrNoInit means that a driver had to be tried, and the program has not called [Init].
	ErrNoInit = child.ErrNoInit
	// ErrNoRelease means that the place holds neither a release nor an installed folder.
	ErrNoRelease = fetch.ErrNoRelease
	// ErrNotStored means that the store lacks what [Offline] needs, or the version that was named.
	ErrNotStored = versions.ErrNotStored
	// ErrHeld means that the version which [Update] was offered does not take over.
	ErrHeld = start.ErrHeld
	// ErrUntrusted means that the release fails [PinKey] or [PinDigest].
	ErrUntrusted = fetch.ErrUntrusted
	// ErrWrongGGML means that the release fails [RequireVersion] or [RequireCommit].
	ErrWrongGGML = choose.ErrWrongGGML
	// ErrWrongProject means that the release fails [RequireProject].
	ErrWrongProject = choose.ErrWrongProject
	// ErrDamaged means that an archive or file differs from the index. A GPU backend is rejected for that instead.
	ErrDamaged = unpack.ErrDamaged
	// ErrOtherGGML means that this process already holds another ggml.
	ErrOtherGGML = ggml.ErrOther
	// ErrNoDevice means that a selector matches no loaded device.
	ErrNoDevice = errors.New("no such device")
)

// UnusableError reports that what the caller asked for cannot be had on this machine. Its Rejected holds every reason.
type UnusableError = choose.UnusableError
