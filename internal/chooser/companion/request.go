package main

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// request is what the layer asks.
type request struct {
	// Options is the text that ggmlpack_open was given.
	Options string `json:"options"`
	// Failed says why the application's process could not load these backends, although they passed their trials.
	Failed map[matrix.Backend]string `json:"failed"`
	// Measure asks only for the bytes that the options would download.
	Measure bool `json:"measure"`
	// Update asks for the downloads that the next start is to use.
	Update bool `json:"update"`
}

// reply is a plan with what the layer has to log. Beside an error, the plan is the CPU's alone.
type reply struct {
	*loader.Plan
	Warnings []string `json:"warnings"`
	Error    string   `json:"error,omitempty"`
}

func (r request) answer(ctx context.Context, folder string, progress func(loader.Progress)) reply {
	var log bytes.Buffer
	options, err := readOptions(folder, r.Options)
	options = append(options, loader.OnProgress(progress), loader.LogTo(warningsTo(&log)))
	for backend, why := range r.Failed {
		options = append(options, loader.Avoid(backend, why))
	}
	var plan *loader.Plan
	if err == nil {
		plan, err = prepare(ctx, folder, options...)
	}
	warnings := strings.FieldsFunc(log.String(), func(r rune) bool { return r == '\n' })
	if err == nil {
		return reply{plan, warnings, ""}
	}
	// A program that cannot be told of the error still gets the best CPU level.
	plan, cpuErr := prepare(ctx, folder, loader.Only(matrix.CPU), loader.LogTo(slog.New(slog.DiscardHandler)))
	if cpuErr != nil {
		plan = &loader.Plan{Format: loader.PlanFormat, Choice: loader.Choice{Chosen: []matrix.Backend{}}}
	}
	plan.Rejected = []loader.Rejection{}
	if unusable, ok := errors.AsType[*loader.UnusableError](err); ok {
		plan.Rejected = append(plan.Rejected, unusable.Rejected...)
	}
	return reply{plan, warnings, err.Error()}
}

// measure returns a plan that has only the choice, with its download.
func (r request) measure(ctx context.Context, folder string) reply {
	measured := reply{Plan: &loader.Plan{Format: loader.PlanFormat}}
	choice, err := pick(ctx, folder, r.Options)
	if err != nil {
		measured.Error = err.Error()
	} else {
		measured.Choice = *choice
	}
	return measured
}

func pick(ctx context.Context, folder, given string) (*loader.Choice, error) {
	options, err := readOptions(folder, given)
	if err != nil {
		return nil, err
	}
	source, err := locate(folder)
	if err != nil {
		return nil, err
	}
	return loader.Pick(ctx, source, append(options, loader.LogTo(slog.New(slog.DiscardHandler)))...)
}

func prepare(ctx context.Context, folder string, options ...loader.Option) (*loader.Plan, error) {
	source, err := locate(folder)
	if err != nil {
		return nil, err
	}
	return loader.Prepare(ctx, source, options...)
}

func locate(folder string) (loader.Source, error) {
	// A second core lies one folder below the index.
	if parent := filepath.Dir(folder); !hasIndex(folder) && hasIndex(parent) {
		folder = parent
	}
	return loader.Locate(folder)
}

func hasIndex(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, bundles.InstalledFile))
	return err == nil
}

func warningsTo(log *bytes.Buffer) *slog.Logger {
	return slog.New(
		slog.NewTextHandler(
			log,
			&slog.HandlerOptions{Level: slog.LevelWarn, ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
				if attr.Key == slog.TimeKey || attr.Key == slog.LevelKey {
					return slog.Attr{}
				}
				return attr
			}},
		),
	)
}
