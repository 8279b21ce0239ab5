package build

import (
	"runtime"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestJobsFitTheContainersMemory(t *testing.T) {
	root := testkit.Write(t, t.TempDir(), map[string]string{
		"proc/meminfo":             "MemTotal: 99999999 kB\nMemAvailable:   67108864 kB\n",
		"sys/fs/cgroup/memory.max": "max\n",
	})
	if got := usableMemory(root); got != 64<<30 {
		t.Errorf("without a limit: %d", got)
	}
	testkit.Write(t, root, map[string]string{"sys/fs/cgroup/memory.max": "4294967296\n"})
	for _, c := range []struct {
		asked  int
		perJob int64
		want   int
	}{{0, 3 << 30, 1}, {0, 8 << 30, 1}, {0, 1 << 10, runtime.GOMAXPROCS(0)}, {5, 3 << 30, 5}} {
		if got := parallelism(c.asked, c.perJob, usableMemory(root)); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
