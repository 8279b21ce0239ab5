// Package emulate runs another platform's programs on a Linux machine, under qemu-user or wine.
package emulate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Machine starts the programs of one platform.
type Machine struct {
	platform      matrix.Platform
	qemu, sysroot string
	// wine is the start of a command line.
	wine, env []string
}

// New finds the emulator for a platform, or says what is missing. sysroot holds the platform's C library, or its wine, and may be "".
func New(ctx context.Context, cache string, platform matrix.Platform, sysroot string) (*Machine, error) {
	m := &Machine{platform: platform}
	arch := platforms.Of(platform).Arch
	native := platform.Arch() == runtime.GOARCH
	switch {
	case platform == host.Platform() && runtime.GOOS != "linux":
		return m, nil
	case platform.OS() == "windows" && native && runtime.GOOS != "windows":
		return m, m.prepareWine(ctx, filepath.Join(cache, "emulate", "wine"))
	case arch.GNU == "" || platform.OS() != "linux" && platform != matrix.WinArm64 || runtime.GOOS != "linux":
		return nil, fmt.Errorf("no emulator runs %s programs on %s; run `ggmlpack check` on such a machine",
			platform, host.Platform())
	}
	qemu := "qemu-" + arch.GNU
	for _, name := range []string{qemu + "-static", qemu} {
		if path, err := exec.LookPath(name); err == nil {
			m.qemu = path
		}
	}
	if m.qemu == "" && !native {
		return nil, fmt.Errorf("%s is not installed; install qemu-user", qemu)
	}
	if platform == matrix.WinArm64 {
		return m, m.prepareArmWine(ctx, filepath.Join(cache, "emulate"), sysroot)
	}
	roots := []string{sysroot}
	if sysroot == "" {
		roots = []string{os.Getenv("QEMU_LD_PREFIX"), "/usr/" + arch.GNU + "-linux-gnu", "/"}
	}
	for _, root := range roots {
		if _, err := os.Stat(filepath.Join(root, platforms.Of(platform).Interpreter())); err == nil && root != "" {
			m.sysroot, err = filepath.Abs(root)
			m.env = []string{
				// Through qemu, Vulkan's loader lists the root's drivers and then cannot open them.
				unlessSet("VK_ADD_DRIVER_FILES", filepath.Join(m.sysroot, "usr/share/vulkan/icd.d")),
				// An emulated driver takes minutes to compile its kernels.
				unlessSet(child.TimeoutVariable, "10m"),
			}
			return m, err
		}
	}
	packages := "libc6-" + platform.Arch() + "-cross and libgcc-s1-" + platform.Arch() + "-cross"
	if platform.Musl() {
		packages = "musl:" + platform.Arch()
	}
	return nil, fmt.Errorf(
		"%s is in none of %q; install it (Debian: %s), or pass a root folder that holds it with --sysroot",
		platforms.Of(platform).Interpreter(),
		slices.DeleteFunc(roots, func(root string) bool { return root == "" }),
		packages,
	)
}

func unlessSet(name, value string) string { return name + "=" + cmp.Or(os.Getenv(name), value) }

// Model returns the emulated CPU for a level, or "" where the machine's own has to do.
func (m *Machine) Model(level string) string {
	for _, row := range platforms.Of(m.platform).Levels {
		if row.Name == level && m.qemu != "" {
			return row.QEMU
		}
	}
	return ""
}

// Name says what runs the programs for a model.
func (m *Machine) Name(model string) string {
	switch {
	case m.wine != nil && model != "":
		return "wine in " + filepath.Base(m.qemu) + " -cpu " + model
	case m.wine != nil:
		return "wine"
	case model != "":
		return filepath.Base(m.qemu) + " -cpu " + model
	}
	return "this CPU"
}

// Command returns the command that runs the program on a model.
func (m *Machine) Command(ctx context.Context, model, program string, args ...string) *exec.Cmd {
	line := []string{program}
	switch {
	case m.wine != nil:
		line = slices.Concat(m.wine, line)
	case model != "":
		line = slices.Insert(line, 0, m.qemu, "-cpu", model, "-L", m.sysroot)
	case m.sysroot != "" && m.sysroot != "/":
		line = slices.Insert(line, 0, filepath.Join(m.sysroot, platforms.Of(m.platform).Interpreter()))
	}
	cmd := proc.Command(ctx, line[0], slices.Concat(line[1:], args)...)
	cmd.Env = slices.Concat(cmd.Env, m.env)
	if m.wine == nil {
		// The runner tries drivers in copies of itself, which the kernel could not start.
		restart, _ := json.Marshal(line)
		cmd.Env = append(cmd.Env, "GGMLPACK_RESTART="+string(restart))
	} else if model != "" {
		cmd.Env = append(cmd.Env, "QEMU_CPU="+model)
	}
	return cmd
}
