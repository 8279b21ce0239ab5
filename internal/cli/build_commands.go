package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/build"
	"github.com/ggmlpack/ggmlpack/internal/config"
)

func buildCommands(a *app) []*cobra.Command {
	return []*cobra.Command{
		matrixCommand(a),
		doctorCommand(a),
		buildCommand(a),
		importCommand(a),
		lockCommand(a),
		cacheCommand(a),
		initCommand(a),
	}
}

// projectFlags choose the configuration, and override it.
type projectFlags struct {
	config, source, ggml, toolchain string
}

func (f *projectFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.config, "config", "", "configuration `FILE` (default: ggmlpack.yaml, if there is one)")
	cmd.Flags().StringVar(&f.source, "source", "", "build this folder, archive or git URL instead of a locked ggml")
	cmd.Flags().StringVar(&f.ggml, "ggml", "", "a locked ggml `VERSION`, or a semver range over them")
	cmd.Flags().StringVar(&f.toolchain, "toolchain", "", `"locked" (the default) or "system", the machine's own tools`)
}

func (f *projectFlags) load() (*config.Config, error) {
	cfg, err := config.Load(f.config)
	if err != nil {
		return nil, err
	}
	// Either flag replaces the file's whole choice of source.
	if f.source != "" || f.ggml != "" {
		cfg.Source, cfg.GGML = f.source, f.ggml
	}
	cfg.Toolchain = cmp.Or(f.toolchain, cfg.Toolchain)
	return cfg, nil
}

func (f *projectFlags) builder(a *app) (*build.Builder, error) {
	cfg, err := f.load()
	if err != nil {
		return nil, err
	}
	return build.New(cfg, a.progress)
}
