package child

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrIdle is wrapped, beside [ErrTimeout], when a child has stopped working.
var ErrIdle = errors.New("no sign of work")

// Deadline says how long a child may take.
type Deadline struct {
	Total time.Duration
	// Idle, if set, stops a child sooner that has shown no sign of work for so long.
	Idle time.Duration
	// OnSlow, if set, is called once when a child that still works has taken longer than Idle.
	OnSlow func()
}

// enforce stops the child when its time is up, with the error as the cause. It returns when ctx ends.
func (d Deadline) enforce(ctx context.Context, signs <-chan struct{}, stop context.CancelCauseFunc) {
	begun := time.Now()
	total := time.After(d.Total)
	idle := d.whenIdle()
	for {
		select {
		case <-ctx.Done():
			return
		case <-total:
			stop(fmt.Errorf("%w in %s", ErrTimeout, d.Total))
		case <-idle:
			stop(fmt.Errorf("%w, and %w for %s", ErrTimeout, ErrIdle, d.Idle))
		case <-signs:
			idle = d.whenIdle()
			if idle != nil && d.OnSlow != nil && time.Since(begun) > d.Idle {
				d.OnSlow()
				d.OnSlow = nil
			}
		}
	}
}

func (d Deadline) whenIdle() <-chan time.Time {
	if d.Idle == 0 {
		return nil
	}
	return time.After(d.Idle)
}

// signOfWork is a line that a child prints.
const signOfWork = "\x1eggmlpack-working"

// showWork runs in a child, and prints a sign each time that it has touched more new memory.
// A compiler does that all the time. CPU time would not do, as drivers spin while they wait for a GPU that hangs.
func showWork() {
	// This is well above what Go's own runtime touches while it waits.
	const pagesPerSign = 256
	shown := pagesTouched()
	for range time.Tick(100 * time.Millisecond) {
		if pages := pagesTouched(); pages >= shown+pagesPerSign {
			shown = pages
			fmt.Printf("\n%s\n", signOfWork)
		}
	}
}
