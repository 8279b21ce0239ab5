// Command ggmlpack builds, audits, publishes and loads ggml bundles.
package main

import (
	"context"
	"os"

	"github.com/ggmlpack/ggmlpack/internal/cli"
	"github.com/ggmlpack/ggmlpack/loader"
)

func main() {
	loader.Init()
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}
