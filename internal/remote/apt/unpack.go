package apt

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// Unpack lays out in root the binary packages that an apt-get command fetches, such as "download zlib1g". None of their scripts run.
func Unpack(ctx context.Context, root, suite, arch string, command ...string) error {
	mirrors := DebianMirrors(ctx)
	if len(mirrors) == 0 {
		return errors.New("this machine has no Debian mirror")
	}
	lists := Lists{Dir: filepath.Join(root, "apt"), Mirror: mirrors[0], Suite: suite, Keyring: DebianKeyring, Arch: arch}
	defer os.RemoveAll(lists.Dir)
	if err := lists.Update(ctx); err != nil {
		return err
	}
	arguments := append([]string{"-oDir::Cache::Archives=" + lists.Dir}, command...)
	if _, err := lists.Run(ctx, "apt-get", arguments...); err != nil {
		return err
	}
	files, err := os.ReadDir(lists.Dir)
	for _, file := range files {
		if filepath.Ext(file.Name()) == ".deb" && err == nil {
			_, err = proc.Output(ctx, proc.Command(ctx, "dpkg-deb", "-x", lists.in(file.Name()), root))
		}
	}
	return err
}
