package memo

import "time"

// Backoff says how long a failure counts. Each failure in a row counts four times as long as the one before.
type Backoff struct{ First, Longest time.Duration }

// Trials is the backoff for a child process that failed or hung, which may come from something that passes.
var Trials = Backoff{First: 15 * time.Minute, Longest: 24 * time.Hour}

type failure[T any] struct {
	Cause T
	At    time.Time
	Wait  time.Duration
}

// PutFailure remembers a failure. [Folder.Forget] ends the row, and so does a long time without one.
// While the last failure still counts, another is taken for the same, as when several workers report one crash.
func (f Folder) PutFailure(key string, cause any, backoff Backoff) {
	var last failure[any]
	f.Get(key, &last)
	wait := backoff.First
	switch since := time.Since(last.At); {
	case since < 0 || since > last.Wait+backoff.Longest:
	case since < last.Wait:
		wait = last.Wait
	default:
		wait = min(4*last.Wait, backoff.Longest)
	}
	f.Put(key, failure[any]{cause, time.Now(), wait})
}

// GetFailure reads a failure that still counts, and returns for how much longer it does. 0 means that there is none.
func (f Folder) GetFailure(key string, cause any) time.Duration {
	last := failure[any]{Cause: cause}
	// A failure from the future means that the clock was set back.
	if !f.Get(key, &last) || last.At.After(time.Now()) {
		return 0
	}
	return max(0, time.Until(last.At.Add(last.Wait)))
}
