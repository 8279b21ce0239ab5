package choose

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
)

// Visibility returns each "NAME=value" that the backend needs to see these cards and no others.
func (next *Candidate) Visibility(cards []*GPU) []string {
	if next.rules.Show == nil {
		return next.Driver.Environment
	}
	view := drivers.View{Variables: next.variables}
	var shown []host.Device
	for _, card := range cards {
		device := card.views[next.Driver.API]
		shown = append(shown, device)
		view.Shown = append(view.Shown, device.Index)
		view.Platform = device.Platform
		view.Software = view.Software || device.Type == host.Software
	}
	for _, d := range next.Driver.Devices {
		// ggml knows a card's second driver by its UUID or LUID, and passes over it.
		isTwin := next.rules.Twins && d.Unfit == "" && slices.ContainsFunc(shown, func(s host.Device) bool {
			return s.Same(host.Identity{UUID: d.UUID, LUID: d.LUID})
		})
		if d.Type != host.Software && !slices.Contains(shown, d) && !isTwin {
			view.Hides = true
			view.HidesOnPlatform = view.HidesOnPlatform || d.Platform == view.Platform
		}
	}
	return slices.Concat(next.Driver.Environment, next.rules.Show(view))
}

// keepOnePlatform leaves a backend that reaches only one platform with the cards on that of its best card.
func (next *Candidate) keepOnePlatform() {
	if !next.rules.OnePlatform {
		return
	}
	api := next.Driver.API
	best := slices.MinFunc(next.GPUs, func(a, b *GPU) int { return CompareTypes(a.Type, b.Type) })
	next.GPUs = slices.DeleteFunc(next.GPUs, func(c *GPU) bool {
		if c.views[api].Platform == best.views[api].Platform {
			return false
		}
		why := Refuse(ReasonOutranked, "it uses one platform at a time, and %s is on another than %s", c.Name, best.Name)
		c.Rejected = append(c.Rejected, why.Of(next.Bundle))
		return true
	})
}

// Variables returns each "NAME=value" that the backend needs to see its own cards.
func (next *Candidate) Variables() []string { return next.Visibility(next.GPUs) }
