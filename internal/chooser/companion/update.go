package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/ggmlpack/ggmlpack/loader"
)

// update fetches what the next start is to use. Its plan is empty.
func (r request) update(ctx context.Context, folder string, progress func(loader.Progress)) reply {
	updated := reply{Plan: &loader.Plan{Format: loader.PlanFormat}}
	if err := update(ctx, folder, r.Options, progress); err != nil {
		updated.Error = err.Error()
	}
	return updated
}

func update(ctx context.Context, folder, given string, progress func(loader.Progress)) error {
	o, err := mergeOptions(folder, given)
	if err != nil {
		return err
	}
	if o.From == "" {
		return errors.New(`an update needs a release to download from; give the option "from"`)
	}
	options, err := o.forLoader(folder)
	if err != nil {
		return err
	}
	source, err := locate(folder)
	if err != nil {
		return err
	}
	options = append(options, loader.OnProgress(progress), loader.LogTo(slog.New(slog.DiscardHandler)))
	_, err = loader.Update(ctx, source, options...)
	return err
}
