package choose

import (
	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Choice says what gets loaded on a machine, and why not the rest.
type Choice struct {
	Platform matrix.Platform `json:"platform"`
	GGML     bundles.Source  `json:"ggml"`
	// Project is set where the release holds a project that carries ggml.
	Project bundles.Project `json:"project,omitzero"`
	Level   string          `json:"level"`
	// Chosen lists the backends, best first and the CPU's last.
	Chosen   []matrix.Backend `json:"chosen"`
	Rejected []Rejection      `json:"rejected"`
	// Cards are the machine's GPUs, best first.
	Cards []Card `json:"cards"`
	Parts []Part `json:"parts"`
	// Notices tell of faults in the chosen backends' drivers that are worked around, and of an emulated process.
	Notices []string `json:"notices,omitempty"`
	// Download is the bytes that it takes to fetch the parts that are not stored yet.
	Download int64 `json:"download"`
	// Later lists the parts that the chosen backends start without, such as cuBLAS. An update fetches them.
	Later []Part `json:"later,omitempty"`
	// Release is the version that Open loaded from a server, and Held a newer one that did not take its place.
	Release *versions.Version `json:"release,omitempty"`
	Held    *versions.Version `json:"held,omitempty"`
}

// Part is a part that a choice needs.
type Part struct {
	ID string `json:"id"`
	// Size is that of its archive.
	Size   int64 `json:"size"`
	Stored bool  `json:"stored"`
	// Download is what it costs to fetch, which a patch makes less than Size.
	Download int64 `json:"download,omitempty"`
}

// Card is one GPU, however many backends see it.
type Card struct {
	Name   string          `json:"name"`
	Type   host.DeviceType `json:"type"`
	Memory uint64          `json:"memory,omitempty"`
	host.Identity
	// Routes are the release's backends that can drive the card, best first.
	Routes []matrix.Backend `json:"routes"`
	// Rejected says why other backends that see the card cannot drive it.
	Rejected []Rejection `json:"rejected,omitempty"`
}
