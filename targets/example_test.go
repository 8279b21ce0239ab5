package targets_test

import (
	"context"
	"log"

	"github.com/ggmlpack/ggmlpack/targets"
)

// A target of your own can call these. An optional argument that is nil has its default.
func Example() {
	ship := func(ctx context.Context) error {
		strict := true
		if err := (targets.Build{}).Cells(
			ctx,
			"linux-x64/cpu,win-x64/vulkan",
			nil,
			nil,
			nil,
			nil,
			&strict,
			nil,
		); err != nil {
			return err
		}
		if err := (targets.Release{}).Sign(ctx, nil, nil); err != nil {
			return err
		}
		return targets.Publish{}.OCI(ctx, "registry.example.com/team/ggml:1.1.1", nil, nil)
	}
	if err := ship(context.Background()); err != nil {
		log.Fatal(err)
	}
}
