package cli

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/build"
)

// githubFlags make `matrix` print a job matrix for GitHub Actions.
type githubFlags struct {
	on     bool
	shards uint16
}

func (f *githubFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.on, "github", false, "print balanced shards, each with its runner, as a GitHub Actions matrix")
	cmd.Flags().Uint16Var(&f.shards, "shards", 0, "how many shards --github makes (default: as many as shorten the build)")
}

func (f *githubFlags) asked() bool { return f.on || f.shards > 0 }

// print writes one line, which is what a step's output holds.
func (f *githubFlags) print(ctx context.Context, a *app, builder *build.Builder, selectors []string) error {
	shards, err := builder.Shards(ctx, selectors, int(f.shards))
	if err != nil {
		return err
	}
	return json.NewEncoder(a.stdout).Encode(map[string]any{"include": shards})
}
