//go:build linux && amd64

package build

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/launchers"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// stamp is a launcher that gives each C file of the rpc module a definition. This file is all that it takes.
type stamp struct{ tree launch.Tree }

const (
	stampMarker   = "--test-stamp"
	stampVariable = "TEST_STAMP"
	stampText     = "stamped by a launcher"
)

func stampFor(tree launch.Tree) launch.Launcher {
	if tree.Family != "rpc" {
		return nil
	}
	return stamp{tree}
}

func (stamp) Traits() launch.Traits { return launch.Traits{Inputs: cache.Inputs{"stamp": stampText}} }

func (s stamp) Prefix(_ launch.Run, step launch.Step, inner []string) []string {
	if step != "C" {
		return inner
	}
	return append([]string{s.tree.Self, stampMarker}, inner...)
}

func (stamp) Prepare(launch.Run, launch.Chain) ([]string, error) {
	return []string{stampVariable + "=" + stampText}, nil
}

func init() {
	launch.Serve(stampMarker, 1, func(ctx context.Context, args []string) error {
		args = append(args, "-DSTAMP="+strconv.Quote(os.Getenv(stampVariable)))
		return exec.CommandContext(ctx, args[0], args[1:]...).Run()
	})
}

func TestALauncherIsOneTypeAndOneRow(t *testing.T) {
	for _, tool := range []string{"cc", "c++", "cmake", "ninja"} {
		testkit.Need(t, tool)
	}
	dir := t.TempDir()
	t.Setenv("GGMLPACK_CACHE", filepath.Join(dir, "cache"))
	cfg := &config.Config{Name: "ggml", Source: filepath.Join(dir, "source"), Toolchain: "system"}
	if err := os.CopyFS(cfg.Source, os.DirFS("testdata/tiny")); err != nil {
		t.Fatal(err)
	}
	testkit.Write(t, cfg.Source, map[string]string{
		"src/ggml-rpc/second.c": "#ifdef STAMP\nconst char stamp[] = STAMP;\n#endif\nint second(void) { return 2; }\n",
	})
	for _, c := range []struct {
		table   launch.Table
		want    []Status
		stamped int
	}{
		{launchers.All(), []Status{Built, Built, Built}, 0},
		{slices.Insert(launchers.All(), 1, stampFor), []Status{Cached, Cached, Built}, 1},
	} {
		b, err := newBuilder(cfg, nil, tools.ThisMachine(), c.table)
		if err != nil {
			t.Fatal(err)
		}
		result, err := b.Run(t.Context(), Request{Selectors: []string{"linux-x64/rpc/x64"}, Out: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(result.Parts, c.want, func(part Outcome, want Status) bool { return part.Status == want }) {
			t.Fatalf("got %+v, want %v", result.Parts, c.want)
		}
		stamped := 0
		modules, _ := filepath.Glob(filepath.Join(b.parts.Dir, "*", "libggml-rpc.so"))
		for _, name := range modules {
			if module, _ := os.ReadFile(name); bytes.Contains(module, []byte(stampText)) {
				stamped++
			}
		}
		if stamped != c.stamped {
			t.Errorf("%d of the modules %q are stamped, want %d", stamped, modules, c.stamped)
		}
	}
}
