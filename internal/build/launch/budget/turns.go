package budget

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// A build's name follows each of these in the names of its files.
const (
	leaseName     = "lease-%d-%d-"
	waitingPrefix = "waiting-"
	accountPrefix = fsutil.TempPrefix + "account-"
	timeSuffix    = ".time"
	queueSuffix   = ".queue"
)

const (
	// longBuild is the time on cores after which builds count as equals, so that a new one cannot starve an old one.
	longBuild = 5 * time.Minute
	// betweenSteps is how long a core is kept for a build whose step has ended and whose next has not yet asked.
	betweenSteps = time.Second
	// tick is the time that one byte of an account stands for.
	tick = 100 * time.Millisecond
)

// usage is what the running steps take, and which builds want more.
type usage struct {
	cores  int
	memory int64
	builds map[string]standing
}

// standing is what one build has, and has had.
type standing struct {
	cores int
	spent time.Duration
	// waitingSince is zero unless a step waits. lastEnded is when the latest step gave back its cores.
	waitingSince, lastEnded time.Time
}

var buildInName = regexp.MustCompile(`^(?:waiting|lease-\d+-\d+)-(\w*)-`)

func (b Budget) look() usage {
	now := usage{builds: map[string]standing{}}
	for _, lease := range fsutil.Leases(b.Dir) {
		match := buildInName.FindStringSubmatch(lease.Name())
		if match == nil {
			continue
		}
		build := now.builds[match[1]]
		var cores int
		var memory int64
		if _, err := fmt.Sscanf(lease.Name(), leaseName, &cores, &memory); err != nil {
			build.waitingSince = lease.ModTime()
		}
		build.cores += cores
		now.cores += cores
		now.memory += memory
		now.builds[match[1]] = build
	}
	files, _ := os.ReadDir(b.Dir)
	for _, file := range files {
		name, isAccount := strings.CutPrefix(file.Name(), accountPrefix)
		if !isAccount || !strings.HasSuffix(name, timeSuffix) {
			continue
		}
		name = strings.TrimSuffix(name, timeSuffix)
		if info, err := file.Info(); err == nil {
			build := now.builds[name]
			build.spent = min(time.Duration(info.Size())*tick, longBuild)
			build.lastEnded = info.ModTime()
			now.builds[name] = build
		}
	}
	return now
}

// isTurnOf reports whether a waiting build may go on, and leave spare cores. First comes the build with the fewest
// cores, then the one that has had the least time, and then the one that has waited longest.
func (u usage) isTurnOf(name string, spare int) bool {
	own := u.builds[name]
	for _, other := range u.builds {
		order := cmp.Or(cmp.Compare(other.cores, own.cores), cmp.Compare(other.spent, own.spent))
		switch {
		case !other.waitingSince.IsZero():
			if cmp.Or(order, other.waitingSince.Compare(own.waitingSince)) < 0 {
				return false
			}
		case order < 0 && other.cores == 0 && time.Since(other.lastEnded).Abs() < betweenSteps:
			spare--
			if spare < 0 {
				return false
			}
		}
	}
	return true
}

func (b Budget) accountPath() string { return filepath.Join(b.Dir, accountPrefix+b.Build) }

// charge adds to the build's account, whose size is its time. Appending needs no lock, and a failure costs only fairness.
func (b Budget) charge(spent time.Duration) {
	account, err := os.OpenFile(b.accountPath()+timeSuffix, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err == nil {
		_, _ = account.Write(make([]byte, 1+min(spent, longBuild)/tick))
		_ = account.Close()
	}
}

// closeAccount removes the build's files. Pruning removes those of a build that was killed.
func (b Budget) closeAccount() {
	_ = os.Remove(b.accountPath() + timeSuffix)
	_ = os.Remove(b.accountPath() + queueSuffix)
}
