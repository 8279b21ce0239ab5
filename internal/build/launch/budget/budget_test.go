package budget

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestStepsFitTheContainersMemory(t *testing.T) {
	root := testkit.Write(t, t.TempDir(), map[string]string{
		"proc/meminfo":             "MemTotal: 99999999 kB\nMemAvailable:   67108864 kB\n",
		"sys/fs/cgroup/memory.max": "max\n",
	})
	if got := usableMemory(root); got != 64<<30 {
		t.Errorf("without a limit: %d", got)
	}
	testkit.Write(t, root, map[string]string{"sys/fs/cgroup/memory.max": "4294967296\n"})
	container := Budget{Cores: 8, Memory: usableMemory(root)}
	for memory, want := range map[int64]int{3 << 30: 1, 8 << 30: 1, 1 << 30: 4, 1 << 10: 8} {
		if got := container.Steps(memory); got != want {
			t.Errorf("%d steps of %d bytes, want %d", got, memory, want)
		}
	}
	if got := New("", 50).Steps(1 << 40); got != 50 {
		t.Errorf("%d steps where 50 were asked for", got)
	}
}

// fits reports whether work would start, on a simulated clock.
func fits(t *testing.T, b Budget, cores int, memory int64) (started bool) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := b.Spend(ctx, cores, memory, func() error { started = true; return nil })
		if err != nil && !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
	})
	return started
}

func TestWorkWaitsForCoresAndForMemory(t *testing.T) {
	b := Budget{Dir: t.TempDir(), Cores: 3, Memory: 10}
	if !fits(t, b, 4, 99) {
		t.Error("work that is larger than the budget never runs")
	}
	release, err := b.lease(t.Context(), 2, 6)
	if err != nil {
		t.Fatal(err)
	}
	if !fits(t, b, 1, 4) || fits(t, b, 2, 1) || fits(t, b, 1, 5) {
		t.Error("with 1 core and 4 bytes left, exactly that much must fit")
	}
	release()
	if !fits(t, b, 3, 10) {
		t.Error("a lease was not given back")
	}
}

func TestAKilledStepLeavesNothingReserved(t *testing.T) {
	b := Budget{Dir: t.TempDir(), Cores: 1}
	words := append(Launcher(os.Args[0]), testkit.Need(t, "cat"))
	step := exec.CommandContext(t.Context(), words[0], words[1:]...)
	step.Env = append(os.Environ(), b.Variable(0))
	input, inputErr := step.StdinPipe()
	output, outputErr := step.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, step.Start()); err != nil {
		t.Fatal(err)
	}
	// The echo shows that the step has begun.
	_, writeErr := input.Write([]byte("x"))
	if _, err := output.Read(make([]byte, 1)); errors.Join(writeErr, err) != nil {
		t.Fatal(writeErr, err)
	}
	if fits(t, b, 1, 0) {
		t.Error("another process's step was not counted")
	}
	if err := step.Process.Kill(); err != nil || step.Wait() == nil {
		t.Fatal("the step was not killed:", err)
	}
	if !fits(t, b, 1, 0) {
		t.Error("the killed step still holds its core")
	}
}

func TestJobsAreABuildsOwn(t *testing.T) {
	dir := t.TempDir()
	shared := Budget{Dir: dir, Cores: 2}
	one := New(dir, 1)
	many := New(dir, 32)
	for _, held := range []Budget{many, shared, one} {
		if !fits(t, held, held.Cores, 0) {
			t.Fatalf("%+v waits for another build", held)
		}
		release, err := held.lease(t.Context(), held.Cores, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer release()
		if fits(t, held, 1, 0) {
			t.Errorf("%+v runs a step too many", held)
		}
	}
}

func TestOnlyAWaitForAnotherBuildIsTold(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), map[string]string{"lease-2024-01-flat.pdf": "the user's"})
	b := Budget{Dir: dir, Cores: 1, Build: "THIS"}
	for holder, want := range map[string]int{"THIS": 0, "OTHER": 1} {
		synctest.Test(t, func(t *testing.T) {
			said := 0
			end := b.Watch(func(string, ...any) { said++ })
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
			defer cancel()
			err := Budget{Dir: dir, Cores: 1, Build: holder}.Spend(ctx, 1, 0, func() error { return b.Spend(ctx, 1, 0, nil) })
			end()
			if !errors.Is(err, context.DeadlineExceeded) || said != want {
				t.Errorf("a wait for %s ended with %v, and was told %d times", holder, err, said)
			}
		})
	}
	if _, err := os.Stat(dir + "/lease-2024-01-flat.pdf"); err != nil {
		t.Error(err)
	}
}
