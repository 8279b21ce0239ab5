// Package retry decides when a wait on another machine ends. The loader links it, so it imports no network code.
package retry

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// Policy says how hard to try.
type Policy struct {
	// Tries returns how many tries in a row may end in this error.
	Tries func(error) int
	// FirstWait is the pause after the first failure, and doubles with each further one.
	FirstWait time.Duration
	// LongestWait bounds the pause that a server may ask for.
	LongestWait time.Duration
}

// delayed is the error of a server that says when to come back.
type delayed interface {
	error
	RetryAfter() time.Duration
}

// Do calls try until it succeeds, or has failed too often without making headway. Stalls end it sooner: once they add
// up to twice the stall limit. waiting, if not nil, hears of each pause.
func (p Policy) Do(
	ctx context.Context,
	waiting func(cause error, wait time.Duration),
	try func() (headway bool, err error),
) error {
	var silence time.Duration
	for failures := 1; ; failures++ {
		headway, err := try()
		if err == nil || ctx.Err() != nil || p.Tries(err) <= 1 {
			return err
		}
		if headway {
			failures = 1
			silence = 0
		}
		if stall, ok := errors.AsType[Stall](err); ok {
			silence += time.Duration(stall)
		}
		if failures >= p.Tries(err) || silence >= 2*StallLimit() {
			return fmt.Errorf("%w (tried %d times)", err, failures)
		}
		wait := p.FirstWait << (failures - 1)
		wait += rand.N(wait/4 + 1)
		if server, ok := errors.AsType[delayed](err); ok {
			if server.RetryAfter() > p.LongestWait {
				return fmt.Errorf("%w, and asks for a wait of %s", err, server.RetryAfter().Round(time.Second))
			}
			wait = max(wait, server.RetryAfter())
		}
		if waiting != nil {
			waiting(err, wait.Round(time.Millisecond))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
