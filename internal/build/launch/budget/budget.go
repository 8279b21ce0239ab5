// Package budget shares a machine's cores and memory among the steps of all builds that use one cache.
//
// Each running step holds a lease whose name says what it takes, so a killed build leaves nothing reserved.
package budget

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// Budget is what all steps together may take.
type Budget struct {
	// Dir holds the leases of the running steps.
	Dir   string
	Cores int
	// Memory is in bytes. Zero is no limit.
	Memory int64
	// Build tells this build's leases from those of others.
	Build string
}

// New returns this machine's budget. With a positive jobs the build has a budget of its own instead, since its
// compiles may run on other machines.
func New(dir string, jobs int) Budget {
	build := rand.Text()
	if jobs > 0 {
		return Budget{Dir: filepath.Join(dir, fsutil.TempPrefix+build), Cores: jobs, Build: build}
	}
	// GOMAXPROCS already honours a container's CPU limit.
	return Budget{Dir: dir, Cores: runtime.GOMAXPROCS(0), Memory: machineMemory(), Build: build}
}

// Steps returns how many steps that each take this much memory fit at once.
func (b Budget) Steps(memory int64) int {
	if b.Memory == 0 || memory == 0 {
		return b.Cores
	}
	return max(1, min(b.Cores, int(b.Memory/memory)))
}

// Spend runs work once its cores and memory are free. Work that is larger than the whole budget runs alone.
func (b Budget) Spend(ctx context.Context, cores int, memory int64, work func() error) error {
	release, err := b.lease(ctx, cores, memory)
	if err != nil {
		return err
	}
	defer release()
	return work()
}

func (b Budget) lease(ctx context.Context, cores int, memory int64) (release func(), err error) {
	// Only one step of a build asks at a time. It keeps its place, so that small steps cannot starve a large one.
	leaveQueue, err := fsutil.Lock(ctx, b.accountPath()+queueSuffix, func() {})
	if err != nil {
		return nil, err
	}
	defer leaveQueue()
	stopWaiting, err := fsutil.Lease(ctx, b.Dir, waitingPrefix+b.Build)
	if err != nil {
		return nil, err
	}
	defer stopWaiting()
	for {
		if release, err := b.tryLease(ctx, cores, memory); release != nil || err != nil {
			return release, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// tryLease returns nil if the work does not fit yet, or if it is another build's turn.
func (b Budget) tryLease(ctx context.Context, cores int, memory int64) (release func(), err error) {
	unlock, err := fsutil.Lock(ctx, filepath.Join(b.Dir, "queue"), func() {})
	if err != nil {
		return nil, err
	}
	defer unlock()
	now := b.look()
	fits := now.cores+cores <= b.Cores && (b.Memory == 0 || now.memory+memory <= b.Memory)
	if !fits && now.cores > 0 || !now.isTurnOf(b.Build, b.Cores-now.cores-cores) {
		return nil, nil
	}
	end, err := fsutil.Lease(ctx, b.Dir, fmt.Sprintf(leaseName, cores, memory)+b.Build)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	return func() {
		b.charge(time.Duration(cores) * time.Since(began))
		end()
	}, nil
}

// Watch tells printf, at most once a minute, when this build's steps wait for those of another.
// Call end after the last step.
func (b Budget) Watch(printf func(format string, args ...any)) (end func()) {
	ended := make(chan struct{})
	go func() {
		for pause := time.Second; ; {
			select {
			case <-ended:
				return
			case <-time.After(pause):
			}
			pause = time.Second
			now := b.look()
			own := now.builds[b.Build]
			if !own.waitingSince.IsZero() && now.cores > own.cores {
				printf(
					"waiting for the job budget: another build that uses this cache has %d of the %d cores; --jobs N does not wait",
					now.cores-own.cores,
					b.Cores,
				)
				pause = time.Minute
			}
		}
	}()
	return func() {
		ended <- struct{}{}
		b.closeAccount()
		if filepath.Base(b.Dir) == fsutil.TempPrefix+b.Build {
			_ = os.RemoveAll(b.Dir)
		}
	}
}
