package loader_test

import (
	"context"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
)

// Each seed is one customer's store. Its publisher, its server and its user act at random, some commands run at once,
// and some are killed. After every step the application must start offline, on the version that the rules name.
func TestRandomSequencesKeepTheRulesOfVersions(t *testing.T) {
	m := newMachine(t, hopper, "")
	key := newSigner(t)
	flaws := []string{sound, sound, brokenCUDA, sound, crashingProgram, sound, noGPU, sound, brokenCPU, sound, sound}
	var releases []string
	for number, flaw := range flaws {
		script := ""
		if flaw == crashingProgram {
			script = flaw
		}
		releases = append(
			releases,
			key.sign(t, withProgram(t, m.version(t, strconv.Itoa(number), flaw), script), "index.json"),
		)
	}
	seeds := uint64(2)
	if os.Getenv("GGMLPACK_TEST_FULL") != "" {
		seeds = 40
	}
	for seed := range seeds {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			c := &customer{
				site:       newSite(t),
				random:     rand.New(rand.NewPCG(seed, 17)),
				cache:      t.TempDir(),
				key:        key,
				releases:   releases,
				flaws:      flaws,
				pinned:     -1,
				rolledBack: map[int]bool{},
			}
			if seed%2 == 1 {
				c.pins = []string{"--pin-key", key.public}
			}
			c.publish(releases[0])
			c.must("exec URL -- server")
			for range 30 {
				c.step()
			}
			c.pruneLeavesNoStrays()
			c.must("versions unpin URL")
			c.pinned = -1
			c.publish(releases[len(releases)-1])
			c.must("update URL")
			equal(t, "version once all is well", c.observe(), len(releases)-1)
		})
	}
}

// customer drives one store, and knows what it may do. A version's number is its place in releases.
type customer struct {
	site
	random   *rand.Rand
	cache    string
	pins     []string
	key      signer
	releases []string
	flaws    []string

	// newest is the highest version that was published, and offered the one that the publisher wants used.
	newest, offered int
	recalled        []string
	running, pinned int
	rolledBack      map[int]bool
}

func (c *customer) command(ctx context.Context, line string) *exec.Cmd {
	var args []string
	for word := range strings.FieldsSeq(line) {
		if word == "URL" {
			args = append(append(args, c.URL), c.pins...)
		} else {
			args = append(args, word)
		}
	}
	cmd := exec.CommandContext(ctx, testkit.Binary(c.t), args...)
	cmd.Env = append(os.Environ(), "GGMLPACK_CACHE="+c.cache)
	return cmd
}

func (c *customer) must(line string) string {
	c.t.Helper()
	return testkit.Exec(c.t, c.command(c.t.Context(), line)).Want(c.t, 0).Stdout
}

// try runs a command that may be refused.
func (c *customer) try(line string) bool {
	output, err := c.command(c.t.Context(), line).CombinedOutput()
	c.t.Logf("%s: %v\n%s", line, err, output)
	return err == nil
}

func (c *customer) pick(lines ...string) string { return lines[c.random.IntN(len(lines))] }

func (c *customer) versions() []loader.Version {
	var listed struct{ Versions []loader.Version }
	must(c.t, json.Unmarshal([]byte(c.must("versions URL --json")), &listed))
	return listed.Versions
}

// step takes one action, and checks the rules.
func (c *customer) step() {
	before := c.running
	mayRise := true
	// The publisher may have recalled the running version, and a start may learn of that.
	mayFall := slices.Contains(c.recalled, strconv.Itoa(before))
	switch c.random.IntN(12) {
	case 0, 1, 2:
		c.publishNext()
		c.try(c.pick("update URL", "devices URL", "exec URL -- server", "plan URL"))
	case 3:
		c.recallOrReplay()
		mayFall = slices.Contains(c.recalled, strconv.Itoa(before))
	case 4:
		c.publishNext()
		c.try(c.pick("report URL", "pick URL", "update URL --dry-run", "cache prune --unused 0"))
		mayRise = false
		mayFall = false
	case 5:
		c.pinOrUnpin()
		mayFall = true
	case 6:
		if c.try("versions rollback URL") {
			c.rolledBack[before] = true
			c.pinned = -1
			mayFall = true
		}
		mayRise = false
	case 7:
		stored := c.versions()
		version := stored[c.random.IntN(len(stored))].Version
		if c.removalAcceptsNoLoss(stored, version) {
			mayFall = c.try("versions remove URL "+version) && version == strconv.Itoa(before)
		}
	case 8, 9:
		c.publishNext()
		c.disturb()
	default:
		c.publishNext()
		c.together()
	}
	c.running = c.observe()
	if c.running > before && !mayRise || c.running < before && !mayFall {
		c.t.Fatalf("went from version %d to %d", before, c.running)
	}
}

// removalAcceptsNoLoss keeps the user from removing the last sound version, which would accept a flawed one.
func (c *customer) removalAcceptsNoLoss(stored []loader.Version, version string) bool {
	others := slices.DeleteFunc(slices.Clone(stored), func(v loader.Version) bool { return v.Version == version })
	isHeld := func(v loader.Version) bool { return v.State == loader.StateHeld }
	isStored := func(v loader.Version) bool { return v.State == loader.StateStored || v.State == loader.StateCurrent }
	return slices.ContainsFunc(others, isStored) || !slices.ContainsFunc(others, isHeld)
}

func (c *customer) publishNext() {
	if c.newest < len(c.releases)-2 && c.random.IntN(3) > 0 {
		c.newest++
		c.offered = c.newest
		c.publish(c.releases[c.newest])
		c.t.Logf("published %d: %s", c.newest, c.flaws[c.newest])
	}
}

func (c *customer) recallOrReplay() {
	older := c.random.IntN(c.offered + 1)
	switch {
	case older == c.offered || c.flaws[older] != sound || slices.Contains(c.recalled, strconv.Itoa(older)):
	case c.random.IntN(2) == 0 && len(c.recalled) == 0:
		c.t.Logf("a stale mirror offers %d", older)
		c.publish(c.releases[older])
		c.try("devices URL")
		c.publish(c.releases[c.offered])
	case !c.rolledBack[older]:
		c.t.Logf("recalled to %d", older)
		for number := older + 1; number <= c.newest; number++ {
			c.recalled = append(c.recalled, strconv.Itoa(number))
		}
		c.offered = older
		c.recall(c.releases[older], c.key, c.recalled...)
		if c.try("update URL") && c.pinned < 0 && c.running > older && !c.isRolledBack(older) {
			equal(c.t, "version after a recall", c.observe(), older)
		}
	}
}

// isRolledBack asks the store, since a roll-back from a pinned version also sets the later ones aside.
func (c *customer) isRolledBack(number int) bool {
	return slices.ContainsFunc(c.versions(), func(v loader.Version) bool {
		return v.Version == strconv.Itoa(number) && v.State == loader.StateRolledBack
	})
}

func (c *customer) pinOrUnpin() {
	stored := c.versions()
	version := stored[c.random.IntN(len(stored))]
	if c.pinned >= 0 || len(version.Backends) == 0 {
		c.must("versions unpin URL")
		c.pinned = -1
		return
	}
	c.must("versions pin URL " + version.Version)
	c.pinned, _ = strconv.Atoi(version.Version)
	delete(c.rolledBack, c.pinned)
}

// together runs several commands at once. The starts among them must succeed.
func (c *customer) together() {
	var running sync.WaitGroup
	for _, line := range []string{"update URL", "cache prune --unused 0", c.pick("report URL", "update URL")} {
		running.Go(func() { c.try(line) })
	}
	for _, line := range []string{"exec URL -- server", "exec URL --offline -- server"} {
		running.Go(func() {
			if !c.try(line) {
				c.t.Errorf("%s failed beside other commands", line)
			}
		})
	}
	running.Wait()
}

// disturb runs one command against a failing server, and may kill it.
func (c *customer) disturb() {
	ctx, kill := context.WithCancel(c.t.Context())
	defer kill()
	fault := c.pick("kill", "kill", "kill in a download", "cut", "gone", "garbled", "index")
	answer := c.pick(slices.Sorted(maps.Keys(badIndexes))...)
	victim := c.pick("part-", "cpu", "cuda", "programs")
	if answer == "no bundles" {
		// It would count as a version.
		answer = "empty"
	}
	defer c.set(nil)
	c.set(func(out http.ResponseWriter, r *http.Request, content []byte, _ int) bool {
		switch hit := strings.Contains(r.URL.Path, victim); {
		case fault == "index" && !strings.Contains(r.URL.Path, "part-"):
			badIndexes[answer](out, content)
		case hit && fault == "gone":
			out.WriteHeader(http.StatusForbidden)
		case hit && fault == "garbled":
			_, _ = out.Write(make([]byte, len(content)))
		case hit && (fault == "cut" || fault == "kill in a download") && r.Header.Get("Range") == "":
			_, _ = out.Write(content[:len(content)/2])
			out.(http.Flusher).Flush()
			if fault != "cut" {
				kill()
			}
			panic(http.ErrAbortHandler)
		default:
			return false
		}
		return true
	})
	delay := time.Duration(c.random.IntN(200)) * time.Millisecond
	if fault == "kill" {
		defer time.AfterFunc(delay, kill).Stop()
	}
	line := c.pick("devices URL", "update URL", "exec URL -- server", "cache prune --unused 0")
	c.t.Logf("%s with fault %q (%s, %s): %v", line, fault, answer, victim, c.command(ctx, line).Run())
}

// observe starts the application offline, checks what must always hold, and returns the version.
func (c *customer) observe() int {
	c.t.Helper()
	stored := c.versions()
	var started report
	must(c.t, json.Unmarshal([]byte(c.must("devices URL --offline --json")), &started))
	version := started.Release.Version
	number, err := strconv.Atoi(version)
	must(c.t, err)
	equal(c.t, "chosen", started.Chosen, "[cuda13 cpu]")
	equal(c.t, "program", c.must("exec URL --offline -- server"), "server "+version+"\n")
	equal(c.t, "flaw of the running version", c.flaws[number], sound)
	equal(c.t, "a rolled-back version runs", c.rolledBack[number], false)
	if c.pinned >= 0 {
		equal(c.t, "version while one is pinned", number, c.pinned)
	}
	current := slices.IndexFunc(stored, func(v loader.Version) bool { return v.State == loader.StateCurrent })
	if current < 0 || stored[current].Version != version {
		c.t.Fatalf("%s starts, and the versions are %+v", version, stored)
	}
	// Beside the current version and one to fall back on, there may be a pinned one and the newest offer.
	if len(stored) > 4 {
		c.t.Fatalf("the store keeps %+v", stored)
	}
	return number
}

// pruneLeavesNoStrays checks that what killed commands and reports have fetched does not stay for good.
func (c *customer) pruneLeavesNoStrays() {
	c.must("cache prune --unused 0")
	levels, _ := filepath.Glob(filepath.Join(c.cache, "store", "v1", "parts", "*", "libggml-cpu-*"))
	if stored := c.versions(); len(levels) > len(stored) {
		c.t.Fatalf("the store has %d CPU levels for %d versions", len(levels), len(stored))
	}
}
