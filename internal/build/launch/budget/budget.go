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
	"strings"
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

const leaseName = "lease-%d-%d-"

func (b Budget) lease(ctx context.Context, cores int, memory int64) (release func(), err error) {
	stopWaiting, err := fsutil.Lease(ctx, b.Dir, "waiting-"+b.Build)
	if err != nil {
		return nil, err
	}
	defer stopWaiting()
	// Whoever is next holds the queue while it waits, so that small steps cannot starve a large one.
	leaveQueue, err := fsutil.Lock(ctx, filepath.Join(b.Dir, "queue"), func() {})
	if err != nil {
		return nil, err
	}
	defer leaveQueue()
	for {
		now := b.look()
		fits := now.cores+cores <= b.Cores && (b.Memory == 0 || now.memory+memory <= b.Memory)
		if fits || now.cores == 0 {
			return fsutil.Lease(ctx, b.Dir, fmt.Sprintf(leaseName, cores, memory)+b.Build)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// usage is what the running steps take.
type usage struct {
	cores  int
	memory int64
	// othersCores are taken by other builds, and waiting is set while a step of this build waits.
	othersCores int
	waiting     bool
}

func (b Budget) look() (now usage) {
	for _, lease := range fsutil.Leases(b.Dir) {
		var cores int
		var memory int64
		own := strings.Contains(lease.Name(), "-"+b.Build+"-")
		if _, err := fmt.Sscanf(lease.Name(), leaseName, &cores, &memory); err != nil {
			now.waiting = now.waiting || own
			continue
		}
		now.cores += cores
		now.memory += memory
		if !own {
			now.othersCores += cores
		}
	}
	return now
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
			if now := b.look(); now.waiting && now.othersCores > 0 {
				printf(
					"waiting for the job budget: another build that uses this cache has %d of the %d cores; --jobs N does not wait",
					now.othersCores,
					b.Cores,
				)
				pause = time.Minute
			}
		}
	}()
	return func() {
		ended <- struct{}{}
		if filepath.Base(b.Dir) == fsutil.TempPrefix+b.Build {
			_ = os.RemoveAll(b.Dir)
		}
	}
}
