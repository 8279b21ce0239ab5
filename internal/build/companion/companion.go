// Package companion compiles the chooser's companion program for any platform, from the source that ggmlpack carries.
package companion

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/notices"
	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const mainPackage = "./internal/chooser/companion"

// Program is a compiled companion, with the notices of the code in it.
type Program struct {
	Path    string
	Notices *notices.Set
}

// Build returns the platform's companion, which it compiles unless the cache has it.
func (g *Go) Build(
	ctx context.Context,
	parts cache.Parts,
	platform matrix.Platform,
	progress *ui.Progress,
) (Program, error) {
	name := chooser.Program(platform)
	flags := "-ldflags=-s -buildid="
	if platform.OS() == "linux" {
		// Go names the right interpreter neither for musl nor for RISC-V.
		flags += " -I " + platforms.Of(platform).Interpreter()
	}
	if platform.OS() == "darwin" {
		// Go derives LC_UUID from the build ID, and newer releases of macOS refuse a program without one.
		flags = "-ldflags=-s"
	}
	source, err := sourceHash()
	if err != nil {
		return Program{}, err
	}
	inputs := cache.Inputs{
		"companion for": string(platform),
		"flags":         flags,
		"go":            g.identity,
		"source":        source,
		"edits":         "no empty .gnu.version_r",
	}
	found, entry, err := cache.Remember(parts, inputs, func(dir string) (*notices.Set, error) {
		if err := g.install(ctx, progress); err != nil {
			return nil, err
		}
		defer progress.Start(string(platform) + "/companion").End()
		module := filepath.Join(dir, "module")
		defer os.RemoveAll(module)
		if err := os.CopyFS(module, ggmlpack.Source()); err != nil {
			return nil, err
		}
		if _, err := g.run(ctx, module, platform, "build", flags, "-o", filepath.Join(dir, name), mainPackage); err != nil {
			return nil, err
		}
		if platform.OS() == "linux" {
			if err := hideEmptyVersions(filepath.Join(dir, name)); err != nil {
				return nil, err
			}
		}
		return g.notices(ctx, module, platform)
	})
	if err != nil {
		return Program{}, fmt.Errorf(
			"cannot compile %s: %w\nIts Go modules come from GOPROXY; `chooser: false` builds without it", name, err,
		)
	}
	return Program{entry.Path(name), found}, nil
}

func sourceHash() (string, error) {
	hasher := fsutil.NewHasher()
	err := fs.WalkDir(ggmlpack.Source(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		data, err := ggmlpack.Source().ReadFile(name)
		fmt.Fprintf(hasher, "%s %d\n%s", name, len(data), data)
		return err
	})
	return hasher.SHA256(), err
}
