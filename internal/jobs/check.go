package jobs

import (
	"context"
	"errors"
	"fmt"

	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
)

// Load loads a release on this machine: the best backend for each GPU, or with All, every usable one.
type Load struct {
	From From
	All  bool
}

// Devices holds what was loaded.
type Devices struct {
	loader.Choice
	Devices []loader.Device `json:"devices"`
}

// Checked adds the matrix products that were computed.
type Checked struct {
	loader.Choice
	Devices  []loader.Device `json:"devices"`
	Products []loader.Result `json:"products"`
	OK       bool            `json:"ok"`
}

func (j Load) open(ctx context.Context, progress *ui.Progress, options ...loader.Option) (*loader.Runtime, error) {
	if j.All {
		options = append(options, loader.AllUsable())
	}
	return j.From.Open(ctx, progress, append(options, j.From.showingChoice(progress))...)
}

// Devices lists the devices.
func (j Load) Devices(ctx context.Context, progress *ui.Progress) (*Devices, error) {
	rt, err := j.open(ctx, progress)
	if err != nil {
		return nil, err
	}
	return &Devices{rt.Choice(), rt.Devices()}, nil
}

// Check trusts nothing remembered, computes on each device, and compares with a reference.
func (j Load) Check(ctx context.Context, progress *ui.Progress) (*Checked, error) {
	rt, err := j.open(ctx, progress, loader.Recheck(), loader.RequireHashes())
	if err != nil {
		return nil, err
	}
	products, err := rt.Check(ctx)
	if products == nil {
		return nil, err
	}
	result := &Checked{Choice: rt.Choice(), Devices: rt.Devices(), Products: products}
	// The loader steps around such a backend, but finding one is what a check is for.
	for _, rejection := range allRejections(result.Choice) {
		if rejection.Reason == loader.ReasonWrongResult {
			err = errors.Join(err, errors.New(rejection.String()))
			break
		}
	}
	if held := result.Held; held != nil && held.Problem != "" && !result.Release.Pinned {
		err = errors.Join(err, fmt.Errorf("%s was checked in place of %s: %s", result.Release, held, held.Problem))
	}
	result.OK = err == nil
	return result, err
}

func allRejections(choice loader.Choice) []loader.Rejection {
	rejections := choice.Rejected
	for _, card := range choice.Cards {
		rejections = append(rejections, card.Rejected...)
	}
	return rejections
}
