package targets_test

import (
	"context"
	"log"

	"github.com/ggmlpack/ggmlpack/targets"
)

// A target of your own can run any command line.
func ExampleRun() {
	ship := func(ctx context.Context) error {
		if err := targets.Run(ctx, "build", "linux-x64/cpu", "win-x64/vulkan", "--strict"); err != nil {
			return err
		}
		if err := targets.Run(ctx, "sign", "dist"); err != nil {
			return err
		}
		return targets.Run(ctx, "publish", "dist", "oci://registry.example.com/team/ggml:1.1.1")
	}
	if err := ship(context.Background()); err != nil {
		log.Fatal(err)
	}
}
