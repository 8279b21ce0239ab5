package loader

import (
	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
)

// Prove computes a checked product on the device, in this process.
func Prove(d Device) error { return d.handle.Prove() }

// Variables returns what is set in the environment before the chosen modules are loaded.
func Variables(index *bundles.Index, machine *host.Description) (entries []string, err error) {
	result, err := chooseFor(index, machine, nil)
	if err != nil {
		return nil, err
	}
	for _, backend := range result.Backends {
		entries = append(entries, backend.Variables()...)
	}
	return entries, nil
}
