package trial

import (
	"context"
	"log/slog"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/load/choose"
)

// expectedReasons are those that leave the user nothing to mend.
var expectedReasons = []choose.Reason{
	choose.ReasonNotRequested,
	choose.ReasonOutranked,
	choose.ReasonNoDriver,
	choose.ReasonNoDevice,
	choose.ReasonSoftwareDevice,
	choose.ReasonOtherVariant,
}

// LogRejections warns of each GPU that is there and goes unused, or is reached by a lesser route.
func (r *Run) LogRejections(ctx context.Context) {
	logger := r.Release.Events.Logger
	choice := r.Result.Choice
	for _, notice := range choice.Notices {
		logger.Warn("the machine needs attention", "cause", notice)
	}
	rejections := slices.Clone(choice.Rejected)
	for _, card := range choice.Cards {
		for _, rejection := range card.Rejected {
			if slices.Contains(choice.Chosen, rejection.Backend) {
				rejections = append(rejections, rejection)
			}
		}
	}
	for _, rejection := range rejections {
		level := slog.LevelWarn
		if slices.Contains(expectedReasons, rejection.Reason) {
			level = slog.LevelDebug
		}
		logger.Log(ctx, level, "backend not used",
			"backend", rejection.Backend, "reason", rejection.Reason, "cause", rejection.Message)
	}
}
