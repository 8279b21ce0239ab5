package loader

import "github.com/ggmlpack/ggmlpack/internal/load/fetch"

// Progress says how much of one Part has arrived: Done of Total bytes. AllDone and AllTotal add up all the parts,
// for one progress bar. AllTotal grows if a patch or a backend fails, and something else must be fetched.
type Progress = fetch.Progress

// Phase is a step of a start that may take time. Later versions may add more.
type Phase = fetch.Phase

// The phases, each with its subject.
const (
	PhaseIndex   = fetch.PhaseIndex   // the source that is asked for its index
	PhaseDrivers = fetch.PhaseDrivers // none
	PhaseFetch   = fetch.PhaseFetch   // the part that is downloaded or unpacked, of any size
	PhaseTrial   = fetch.PhaseTrial   // the backend or program that is tried in a child process
	PhaseLoad    = fetch.PhaseLoad    // the backend that is loaded into this process
)
