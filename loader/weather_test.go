package loader_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// Each seed is one customer's machine, whose server publishes, fails and recovers at random, and whose commands are killed.
func TestAnApplicationThatOpenedOnceOpensEveryTimeAfter(t *testing.T) {
	m := newMachine(t, hopper, "")
	flaws := []string{sound, brokenCUDA, sound, noGPU, brokenCPU, sound}
	var releases []string
	for number, flaw := range flaws {
		releases = append(releases, m.version(t, fmt.Sprint(number), flaw))
	}
	seeds := uint64(4)
	if os.Getenv("GGMLPACK_TEST_FULL") != "" {
		seeds = 40
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := weather{site: newSite(t), random: rand.New(rand.NewPCG(seed, 17)), cache: t.TempDir()}
			w.publish(releases[0])
			w.mustOpen()
			for range 8 {
				if w.random.IntN(3) > 0 {
					number := w.random.IntN(len(releases))
					w.publish(releases[number])
					t.Logf("published %d: %s", number, flaws[number])
				}
				w.disturb()
				w.mustOpen([][]string{nil, {"--offline"}}[w.random.IntN(2)]...)
			}
			w.set(nil)
			w.publish(m.version(t, "last", sound))
			equal(t, "version once all is well", w.mustOpen(), "last")
		})
	}
}

type weather struct {
	site
	random *rand.Rand
	cache  string
}

func (w weather) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, testkit.Binary(w.t), append(args, w.URL)...)
	cmd.Env = append(os.Environ(), "GGMLPACK_CACHE="+w.cache)
	return cmd
}

// mustOpen wants the GPU each time, and returns the version.
func (w weather) mustOpen(flags ...string) string {
	w.t.Helper()
	result := testkit.Exec(w.t, w.command(w.t.Context(), append([]string{"devices", "--json"}, flags...)...)).Want(w.t, 0)
	r := decode(w.t, result)
	equal(w.t, "chosen ("+result.Stderr+")", r.Chosen, "[cuda13 cpu]")
	return r.Release.Version
}

// disturb runs one command against a failing server, and may kill it. The server goes on failing.
func (w weather) disturb() {
	ctx, kill := context.WithCancel(w.t.Context())
	defer kill()
	answers := slices.Sorted(maps.Keys(badIndexes))
	fault := []string{"none", "kill", "kill in a download", "cut", "gone", "garbled", "index", "index"}[w.random.IntN(8)]
	answer := answers[w.random.IntN(len(answers))]
	victim := []string{"part-", "cpu", "cuda"}[w.random.IntN(3)]
	w.set(func(out http.ResponseWriter, r *http.Request, content []byte, _ int) bool {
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
	delay := time.Duration(w.random.IntN(200)) * time.Millisecond
	if fault == "kill" {
		defer time.AfterFunc(delay, kill).Stop()
	}
	commands := []string{"devices", "devices", "update", "pick", "devices --backend cpu", "versions rollback"}
	line := commands[w.random.IntN(len(commands))]
	w.t.Logf("%s with fault %q (%s, %s): %v", line, fault, answer, victim, w.command(ctx, strings.Fields(line)...).Run())
}
