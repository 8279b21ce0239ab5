package runnable

import (
	"cmp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
)

// usualPath is what engines give an image that sets no PATH.
const usualPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// configure returns the base's configuration with the bundle's layers, programs and GPU added.
func configure(
	under *v1.ConfigFile,
	bundle bundles.Bundle,
	folder string,
	entrypoint []string,
	own []Layer,
) v1.ConfigFile {
	config := under.DeepCopy()
	// A history must list every layer or none.
	listed := slices.DeleteFunc(slices.Clone(config.History), func(step v1.History) bool { return step.EmptyLayer })
	if len(listed) != len(config.RootFS.DiffIDs) {
		config.History = make([]v1.History, len(config.RootFS.DiffIDs))
	}
	for _, layer := range own {
		config.RootFS.DiffIDs = append(config.RootFS.DiffIDs, layer.DiffID)
		config.History = append(config.History, v1.History{Created: v1.Time{Time: archive.Epoch}, CreatedBy: layer.Name})
	}
	run := &config.Config
	if entrypoint != nil {
		run.Entrypoint = entrypoint
		// The base's command would become the program's arguments.
		run.Cmd = nil
	}
	setVariable(run, "PATH", "/"+folder+":"+cmp.Or(variable(run, "PATH"), usualPath))
	declareGPU(run, bundle)
	return *config
}

func variable(run *v1.Config, name string) string {
	for _, entry := range slices.Backward(run.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func setVariable(run *v1.Config, name, value string) {
	run.Env = slices.DeleteFunc(run.Env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	run.Env = append(run.Env, name+"="+value)
}

// list returns the items of a variable, without empty ones.
func list(run *v1.Config, name, separator string) []string {
	return strings.FieldsFunc(variable(run, name), func(r rune) bool { return string(r) == separator })
}

// addToList adds the items that a variable's list lacks to its end.
func addToList(run *v1.Config, name, separator string, items ...string) {
	all := list(run, name, separator)
	for _, item := range items {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	setVariable(run, name, strings.Join(all, separator))
}
