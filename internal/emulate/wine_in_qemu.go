package emulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/remote/apt"
)

// Debian 12's wine for arm64 cannot be installed beside the machine's own, so it gets a root of its own.
const (
	armWineSuite    = "bookworm"
	armWinePackages = "wine64 libwine libc6 libgcc-s1 libunwind8 liblzma5 zlib1g"
	armWineProgram  = "usr/lib/wine/wine64"
	armWineRemedy   = "unpack Debian 12's arm64 packages " + armWinePackages + " into a folder, and pass it with --sysroot"
)

// withServer starts wine's server first, since a program under qemu cannot start another. A server that is up already stays.
const withServer = `"$0" "$QEMU_LD_PREFIX/usr/lib/wine/wineserver64" -p10 >/dev/null 2>&1; exec "$0" "$QEMU_LD_PREFIX/` + armWineProgram + `" "$@"`

// prepareArmWine sets up wine to run under qemu. root holds that wine, and is fetched if it is "".
func (m *Machine) prepareArmWine(ctx context.Context, dir, root string) (err error) {
	if root == "" {
		root = filepath.Join(dir, "wine-arm64")
		if err := once(ctx, root, armWineProgram, fetchArmWine); err != nil {
			return fmt.Errorf("wine for arm64 could not be fetched (%w); %s", redact.Error(err), armWineRemedy)
		}
	}
	if root, err = filepath.Abs(root); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(root, armWineProgram)); err != nil {
		return fault.Inputf("%s holds no %s; %s", root, armWineProgram, armWineRemedy)
	}
	prefix := filepath.Join(dir, "wine-"+fsutil.HashBytes([]byte(root))[:12])
	m.wine = []string{"sh", "-c", withServer, m.qemu}
	m.env = append(wineEnvironment(prefix), "WINELOADERNOEXEC=1", "QEMU_LD_PREFIX="+root)
	// wineboot is a child process, so the prefix is filled by hand.
	return once(ctx, prefix, randomLibrary, func(_ context.Context, prefix string) error {
		if err := m.addRandomLibrary(prefix); err != nil {
			return err
		}
		for _, folder := range []string{"usr/lib/aarch64-linux-gnu/wine/aarch64-windows", "usr/share/wine/nls"} {
			files, err := os.ReadDir(filepath.Join(root, folder))
			for _, file := range files {
				err = cmp.Or(err,
					os.Symlink(filepath.Join(root, folder, file.Name()), filepath.Join(prefix, system32, file.Name())))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// once has fill make the folder under another name, unless it holds the file called proof.
func once(ctx context.Context, dir, proof string, fill func(ctx context.Context, dir string) error) error {
	unlock, err := fsutil.Lock(ctx, dir+".lock", nil)
	if err != nil {
		return err
	}
	defer unlock()
	fsutil.MarkUsed(dir)
	if _, err := os.Stat(filepath.Join(dir, proof)); err == nil {
		return nil
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), fsutil.TempPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := fill(ctx, work); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(dir), os.Rename(work, dir))
}

func fetchArmWine(ctx context.Context, root string) error {
	return apt.Unpack(ctx, root, armWineSuite, "arm64", strings.Fields("download "+armWinePackages)...)
}
