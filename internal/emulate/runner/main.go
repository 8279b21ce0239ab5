// Command runner does what `ggmlpack check DIR --json [--level LEVEL] [--backend BACKEND]` does, with the loader alone.
// It is cross-compiled to check another platform's bundles under an emulator.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

type report struct {
	loader.Choice
	Devices  []loader.Device `json:"devices"`
	Products []loader.Result `json:"products"`
	OK       bool            `json:"ok"`
	Error    string          `json:"error,omitempty"`
}

func main() {
	loader.Init()
	_ = json.Unmarshal([]byte(os.Getenv("GGMLPACK_RESTART")), &child.Restart)
	level := flag.String("level", "", "the CPU level")
	backend := flag.String("backend", "", "the backends")
	flag.Bool("json", true, "the report is always JSON")
	if len(os.Args) < 3 || os.Args[1] != "check" || flag.CommandLine.Parse(os.Args[3:]) != nil {
		fmt.Fprintln(os.Stderr, "usage: runner check DIR --json [--level LEVEL] [--backend BACKEND]")
		os.Exit(2)
	}
	ctx := context.Background()
	quiet := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	rt, err := loader.Open(ctx, os.Args[2], loader.Level(*level), loader.Only(matrix.Backend(*backend)),
		loader.LogTo(quiet))
	var result report
	var unusable *loader.UnusableError
	if err == nil {
		result.Choice = rt.Choice()
		result.Devices = rt.Devices()
		result.Products, err = rt.Check(ctx)
	} else if errors.As(err, &unusable) {
		result.Rejected = unusable.Rejected
	}
	result.OK = err == nil
	if !result.OK {
		result.Error = err.Error()
	}
	if json.NewEncoder(os.Stdout).Encode(result) != nil || !result.OK {
		os.Exit(1)
	}
}
