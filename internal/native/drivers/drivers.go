// Package drivers shows the loader what package host knows of each driver API, without making that public.
package drivers

import (
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/matrix"
)

// Rules say how ggml's backends behave on one driver API.
type Rules struct {
	// Show returns each "NAME=value" that is needed to show a backend the view's devices and no others.
	Show func(View) []string
	// HideAll is the "NAME=value" that shows it no device.
	HideAll string
	// Unfit tells why the backend turns a device down, or returns "".
	Unfit func(name, vendor string, software bool) string
	// Vendor is set where the API is one vendor's own. With one of PickedBy, the user picks among that vendor's cards.
	Vendor   string
	PickedBy []string
	// BestFor is a vendor whose cards take this API first.
	BestFor string
	// SoftwareBy is a variable with which the user may ask for a software device.
	SoftwareBy string
	// Describes is set where the API knows best a card's name, and whether it is integrated.
	Describes bool
	// Twins is set where two drivers may offer one card. Elsewhere a second device at one address is a partition.
	Twins bool
	// Preference orders the drivers of one card, best first.
	Preference []string
	// OnePlatform is set where the backend reaches only the devices of one platform.
	OnePlatform bool
	// Shuns tells why a device is better left to the CPU unless the backend is asked for, or returns "".
	Shuns func(platform matrix.Platform, name string) string
	// Peers is set where ggml copies from card to card without going through host memory.
	Peers bool
	// NoSDK is set where a module needs nothing but the driver's own library.
	NoSDK bool
	// KernelCache is a variable that names the folder in which the backend keeps compiled kernels, or is "off".
	KernelCache string
}

// View is the devices that a backend is to see.
type View struct {
	// Shown holds their numbers, as the driver gave them under the user's Variables.
	Shown     []int
	Variables map[string]string
	// Hides is set if a real card is left out, and Software if a software device is shown.
	Hides, Software bool
	// Platform is that of the shown devices. HidesOnPlatform is set if a real card of it is left out.
	Platform        int
	HidesOnPlatform bool
}

// List returns the shown devices as a list with commas. users is the user's own list, if the driver numbered within one.
func (v View) List(users string) string {
	entries := strings.Split(users, ",")
	var picked []string
	for _, index := range v.Shown {
		if users != "" && index < len(entries) {
			picked = append(picked, strings.TrimSpace(entries[index]))
		} else {
			picked = append(picked, strconv.Itoa(index))
		}
	}
	return strings.Join(picked, ",")
}
