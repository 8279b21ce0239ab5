package emulate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/native/shim"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

const (
	system32      = "drive_c/windows/system32"
	randomLibrary = system32 + "/bcryptprimitives.dll"
)

// Wine reads file names in the locale's encoding. The overrides stop it from offering to fetch Mono and Gecko.
func wineEnvironment(prefix string) []string {
	return []string{
		"WINEPREFIX=" + prefix,
		"WINEDEBUG=-all",
		"WINEDLLOVERRIDES=mscoree=;mshtml=;winemenubuilder.exe=",
		"LC_ALL=C.UTF-8",
		"DISPLAY=",
		"WAYLAND_DISPLAY=",
	}
}

// prepareWine makes a prefix of our own, so that the user's is never touched.
func (m *Machine) prepareWine(ctx context.Context, prefix string) error {
	for _, name := range []string{"wine64", "wine"} {
		if path, err := exec.LookPath(name); err == nil {
			m.wine = []string{path}
		}
	}
	if m.wine == nil {
		return errors.New("wine is not installed; install it")
	}
	m.env = wineEnvironment(prefix)
	unlock, err := fsutil.Lock(ctx, prefix+".lock", nil)
	if err != nil {
		return err
	}
	defer unlock()
	fsutil.MarkUsed(prefix)
	library := filepath.Join(prefix, randomLibrary)
	if _, err := os.Stat(library); err == nil {
		return nil
	}
	if _, err := proc.Output(ctx,
		m.Command(ctx, "", "wineboot", "--init")); err != nil &&
		!errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("wine cannot set up %s: %w", prefix, err)
	}
	if _, err := os.Stat(library); err == nil {
		return nil
	}
	return m.addRandomLibrary(prefix)
}

// Go's runtime takes its random numbers from a DLL that wine 8 lacks.
func (m *Machine) addRandomLibrary(prefix string) error {
	return fsutil.WriteFile(filepath.Join(prefix, randomLibrary),
		shim.ForwardingDLL(m.platform.Arch(), "bcryptprimitives.dll", "ProcessPrng", "advapi32.SystemFunction036"))
}

// Path returns a file's name as the emulated program sees it.
func (m *Machine) Path(path string) string {
	if m.wine == nil {
		return path
	}
	return "Z:" + strings.ReplaceAll(path, "/", `\`)
}
