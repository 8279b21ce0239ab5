// Package jobs holds the operations that the command and the Mage targets share.
//
// A job is a struct with a Run method. Run returns a result whenever there is one to print, even beside an error.
package jobs

import (
	"cmp"
	"os"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Project chooses the configuration, and overrides it.
type Project struct {
	Config, Source, GGML, Toolchain string
	// Version is the release's own.
	Version string
	// GPUTargets are lists such as cuda13=86,89.
	GPUTargets []string
	// NoSign leaves the configuration's sign command to [SignBinaries].
	NoSign bool
}

func (p Project) load() (*config.Config, error) {
	cfg, err := config.Load(p.Config)
	if err != nil {
		return nil, err
	}
	// Either one replaces the file's whole choice of source.
	if p.Source != "" || p.GGML != "" {
		cfg.Source = p.Source
		cfg.GGML = p.GGML
	}
	cfg.Toolchain = cmp.Or(p.Toolchain, cfg.Toolchain)
	if p.NoSign {
		cfg.Sign = nil
	}
	if version := strings.TrimSpace(cmp.Or(p.Version, os.Getenv("GGMLPACK_VERSION"))); version != "" {
		if err := config.CheckVersion(version); err != nil {
			return nil, fault.Inputf("--version or GGMLPACK_VERSION: %w", err)
		}
		cfg.Version = version
	}
	for _, list := range p.GPUTargets {
		if err := cfg.SetGPUTargets(list); err != nil {
			return nil, fault.Inputf("--gpu-targets: %w", err)
		}
	}
	return cfg, nil
}

func (p Project) builder(progress *ui.Progress) (*build.Builder, error) {
	cfg, err := p.load()
	if err != nil {
		return nil, err
	}
	return build.New(cfg, progress)
}
