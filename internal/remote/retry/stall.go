package retry

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

// StallVariable names the environment variable that changes [StallLimit].
const StallVariable = "GGMLPACK_STALL_LIMIT"

// StallLimit returns how long another machine may be silent.
func StallLimit() time.Duration {
	if limit, err := time.ParseDuration(os.Getenv(StallVariable)); err == nil && limit > 0 {
		return limit
	}
	return 30 * time.Second
}

// Stall is the error of a wait that heard nothing for this long.
type Stall time.Duration

func (s Stall) Error() string {
	return fmt.Sprintf(
		"nothing came for %s; check the address and your proxy, or give a slow server longer, as in %s=5m",
		time.Duration(s), StallVariable,
	)
}

// Watchdog cancels a context when its time runs out.
type Watchdog struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	expects chan time.Duration
}

// Watch starts a watchdog, which the caller must stop. quiet, if not nil, is called at each third of the stall limit
// that passes in silence.
func Watch(ctx context.Context, limit time.Duration, quiet func(time.Duration)) (context.Context, *Watchdog) {
	w := &Watchdog{expects: make(chan time.Duration)}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	step := StallLimit() / 3
	go func() {
		for silence := time.Duration(0); ; {
			select {
			case <-w.ctx.Done():
				return
			case limit = <-w.expects:
				silence = 0
			case <-time.After(step):
				silence += step
				if limit > 0 && silence+step > limit {
					w.cancel(Stall(limit))
				} else if limit > 0 && quiet != nil {
					quiet(silence)
				}
			}
		}
	}()
	return w.ctx, w
}

// Expect starts the wait anew, with this limit. Zero means that nothing is being waited for.
func (w *Watchdog) Expect(limit time.Duration) {
	select {
	case w.expects <- limit:
	case <-w.ctx.Done():
	}
}

// Stop ends the watch, and cancels its context.
func (w *Watchdog) Stop() { w.cancel(nil) }

// Explain returns the [Stall] in place of an error that it caused.
func (w *Watchdog) Explain(err error) error {
	if stall, ok := errors.AsType[Stall](context.Cause(w.ctx)); ok && err != nil {
		return stall
	}
	return err
}
