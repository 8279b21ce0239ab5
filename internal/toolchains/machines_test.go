//go:build linux && amd64

package toolchains

import (
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestOtherMachinesToolsInstallWhereTheyAreLookedFor(t *testing.T) {
	testkit.Full(t)
	cache, err := fsutil.CacheRoot()
	if err != nil {
		t.Fatal(err)
	}
	programs := map[string]string{
		"cmake":           "cmake ninja",
		"zig":             "zig",
		"gcc-linux-arm64": "aarch64-conda-linux-gnu-g++ aarch64-conda-linux-gnu-objcopy",
	}
	for declared := range declaredSets() {
		name, machine, ok := strings.Cut(declared, onMachine)
		if !ok {
			continue
		}
		lock := loadLock(t, "")
		lock.Machine = matrix.Platform(machine)
		set, err := lock.Set(cache, name)
		if err == nil {
			err = set.Install(t.Context(), nil)
		}
		if err != nil || programs[name] == "" {
			t.Fatalf("%s, with the programs %q: %v", declared, programs[name], err)
		}
		for program := range strings.FieldsSeq(programs[name]) {
			if !fsutil.Exists(set.Program(program)) {
				t.Errorf("%s is not there", set.Program(program))
			}
		}
	}
}
