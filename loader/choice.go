package loader

import "github.com/ggmlpack/ggmlpack/internal/load/choose"

// Choice says what gets loaded on a machine, and why not the rest: the CPU Level, the Chosen backends, those that are
// Rejected, the machine's Cards, and the Parts with their Download. For a release on a server, Release is the version
// that is used and Held a newer one that is not.
type Choice = choose.Choice

// Part is a part that a choice needs, with its ID, the Size of its archive, and whether it is Stored.
type Part = choose.Part

// Card is one GPU, however many backends see it. Routes are the backends that can drive it, best first.
type Card = choose.Card

// Rejection says why a Backend is not used, by a Reason and a Message that gives the remedy.
type Rejection = choose.Rejection

// Reason is the kind of a rejection. Later versions may add more.
type Reason = choose.Reason

// The reasons.
const (
	ReasonNotRequested       = choose.ReasonNotRequested       // the caller or GGMLPACK_BACKEND left it out
	ReasonOutranked          = choose.ReasonOutranked          // it would work, but a better bundle drives its cards
	ReasonNotInRelease       = choose.ReasonNotInRelease       // the release has no such bundle for this platform
	ReasonOtherVariant       = choose.ReasonOtherVariant       // it is built for other hardware
	ReasonABIMismatch        = choose.ReasonABIMismatch        // it belongs to another core
	ReasonUnknownRequirement = choose.ReasonUnknownRequirement // it asks for something that this loader cannot check
	ReasonCPUFeatures        = choose.ReasonCPUFeatures        // the CPU or the system lacks an instruction set
	ReasonLibc               = choose.ReasonLibc               // the C library is too old, or of the other kind
	ReasonLibstdcxx          = choose.ReasonLibstdcxx          // the host's libstdc++ is too old or absent
	ReasonOSTooOld           = choose.ReasonOSTooOld           // macOS or Android is too old
	ReasonNoDriver           = choose.ReasonNoDriver           // the driver is not installed
	ReasonDriverTooOld       = choose.ReasonDriverTooOld       // the driver is too old for the toolkit or for its code
	ReasonDriverMismatch     = choose.ReasonDriverMismatch     // the library found does not belong to the kernel's driver
	ReasonDriverFailed       = choose.ReasonDriverFailed       // the driver reported an error
	ReasonDenied             = choose.ReasonDenied             // this user may not open the device
	ReasonNoDevice           = choose.ReasonNoDevice           // there is no device that the backend accepts
	ReasonUnfitDevice        = choose.ReasonUnfitDevice        // the device lacks something that ggml's backend demands
	ReasonSoftwareDevice     = choose.ReasonSoftwareDevice     // its only devices compute on the CPU
	ReasonNoGPUCode          = choose.ReasonNoGPUCode          // the module holds no code for the card
	ReasonTooLittleMemory    = choose.ReasonTooLittleMemory    // the card has less memory than the caller needs
	ReasonMissingLibrary     = choose.ReasonMissingLibrary     // a library that it needs is not there
	ReasonUnavailable        = choose.ReasonUnavailable        // a part could not be fetched, or is damaged
	ReasonCrashed            = choose.ReasonCrashed            // the driver or module ended the process that tried it
	ReasonTimedOut           = choose.ReasonTimedOut           // the driver or module did not answer in time
	ReasonWrongResult        = choose.ReasonWrongResult        // the device computed garbage
	ReasonLoadFailed         = choose.ReasonLoadFailed         // the module did not load or start for another cause
)
