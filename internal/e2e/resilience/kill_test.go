//go:build linux && amd64

package resilience

import (
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// rounds is how often each job starts afresh. Each time it is killed twice before it may finish.
func rounds() int {
	if os.Getenv("GGMLPACK_TEST_FULL") != "" {
		return 25
	}
	return 3
}

func killWithin(t *testing.T, cmd *exec.Cmd, span time.Duration) {
	t.Helper()
	delay := rand.N(span)
	check(t, cmd.Start())
	defer time.AfterFunc(delay, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); err != nil && cmd.ProcessState.Exited() {
		t.Fatalf("%q failed by itself: %v", cmd.Args, err)
	}
}

func (s site) timed(args []string) time.Duration {
	s.Helper()
	started := time.Now()
	s.run(args).Want(s, 0)
	return time.Since(started)
}

func TestAKilledJobEndsWithTheSameBytesWhenRunAgain(t *testing.T) {
	for _, j := range jobs(t) {
		t.Run(j.name, func(t *testing.T) {
			t.Parallel()
			undisturbed := newSite(t, t.TempDir(), j)
			span := undisturbed.timed(j.args)
			for range rounds() {
				s := newSite(t, t.TempDir(), j)
				for range 2 {
					killWithin(t, s.command(j.args), span)
					s.wantUsable(j)
				}
				s.run(j.args).Want(t, 0)
				s.wantOutput(undisturbed.output())
			}
		})
	}
}

func TestAKilledPushNeverTagsHalfARelease(t *testing.T) {
	dist := standin.Release(t, standin.Spec{Backends: []matrix.Backend{matrix.SYCL}, Runtime: runtimeSize})
	s := newSite(t, t.TempDir(), job{})
	newTag := func() string {
		return standin.Serve(t, registry.New(registry.Logger(log.New(io.Discard, "", 0)))).Host + "/ggml:1.1.1"
	}
	tag := newTag()
	span := s.timed([]string{"publish", dist, "oci://" + tag})
	want, err := crane.Digest(tag)
	check(t, err)
	for range rounds() {
		tag := newTag()
		publish := []string{"publish", dist, "oci://" + tag}
		audit := []string{"audit", "oci://" + tag}
		for range 2 {
			killWithin(t, s.command(publish), span)
			if _, err := crane.Digest(tag); err == nil {
				s.run(audit).Want(t, 0)
			}
		}
		s.run(publish).Want(t, 0)
		s.run(audit).Want(t, 0)
		if got, err := crane.Digest(tag); got != want {
			t.Errorf("the tag leads to %s (%v), and after an undisturbed run to %s", got, err, want)
		}
	}
}
