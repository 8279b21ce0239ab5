package budget

import (
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

func TestAShortBuildGoesBeforeLongOnesThatWaitedFirst(t *testing.T) {
	dir := t.TempDir()
	long := Budget{Dir: dir, Cores: 1, Build: "LONG"}
	short := Budget{Dir: dir, Cores: 1, Build: "SHORT"}
	long.charge(time.Hour)
	short.charge(time.Second)
	for _, b := range []Budget{long, short} {
		stopWaiting, err := fsutil.Lease(t.Context(), dir, waitingPrefix+b.Build)
		if err != nil {
			t.Fatal(err)
		}
		defer stopWaiting()
	}
	if release, _ := long.tryLease(t.Context(), 1, 0); release != nil {
		t.Fatal("the long build took the core")
	}
	release, err := short.tryLease(t.Context(), 1, 0)
	if release == nil {
		t.Fatal("the short build got no core:", err)
	}
	release()
}

func TestWhoseTurnItIs(t *testing.T) {
	now := time.Now().Add(betweenSteps / 2)
	earlier := now.Add(-time.Minute)
	own := standing{cores: 1, spent: longBuild, waitingSince: now}
	for name, c := range map[string]struct {
		other standing
		spare int
		want  bool
	}{
		"it has fewer cores":            {standing{spent: longBuild, waitingSince: now}, 0, false},
		"it has more, and is young":     {standing{cores: 2, waitingSince: earlier}, 0, true},
		"an equal has waited longer":    {standing{cores: 1, spent: longBuild, waitingSince: earlier}, 0, false},
		"it is between two steps":       {standing{lastEnded: now}, 0, false},
		"there is a core for it anyway": {standing{lastEnded: now}, 1, true},
		"it has gone quiet":             {standing{lastEnded: earlier}, 0, true},
	} {
		u := usage{builds: map[string]standing{"own": own, "other": c.other}}
		if got := u.isTurnOf("own", c.spare); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
