// Package steer starts other programs so that ggml's own discovery in them finds the chosen modules, and no others.
package steer

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// PlanFormat is the version of a plan's JSON form.
const PlanFormat = 1

// Module is one backend's files in a plan.
type Module struct {
	Backend matrix.Backend `json:"backend"`
	// Path is for ggml_backend_load.
	Path string `json:"path"`
	// Libraries are opened before it. One that does not open is passed over.
	Libraries []string `json:"libraries"`
	// SDK is set where the vendor's libraries have to come from the user's own search path.
	SDK bool `json:"sdk,omitempty"`
	// Devices is how many it had in its trial.
	Devices int `json:"devices"`
}

// ModuleOf returns a module as a plan names it.
func ModuleOf(m *process.Module) Module {
	files := m.Spec.Module
	return Module{
		Backend:   m.Backend,
		Path:      files.Path,
		Libraries: append([]string{}, files.Libraries...),
		SDK:       files.SDK && len(files.Libraries) == 0,
		Devices:   len(m.Devices),
	}
}

// Target is the ggml that a program is to use.
type Target struct {
	Choice choose.Choice
	// Core holds the paths of the core's libraries, which lie in Dir.
	Core []string
	Dir  string
	// HasChooser is set if that libggml would otherwise make a choice of its own.
	HasChooser bool
	// Modules are best first, and Variables hide from them the devices that the program must not see.
	Modules   []*process.Module
	Variables []string
	Logger    *slog.Logger
}

// Command prepares the program at an absolute path. The caller runs it, and then calls cleanUp.
func (t Target) Command(
	ctx context.Context,
	st *store.Store,
	path string,
	args ...string,
) (cmd *exec.Cmd, cleanUp func() error, err error) {
	run, err := st.NewRun()
	if err != nil {
		return nil, nil, err
	}
	cmd = exec.CommandContext(ctx, path, args...)
	cmd.Env = slices.Concat(dl.Environ(), t.Variables, t.hideOtherDrivers())
	// This brings the best module at least to a program that opens a libggml of its own by its path.
	cmd.Env = append(cmd.Env, "GGML_BACKEND_PATH="+t.Modules[0].Spec.Module.Path)
	if err := errors.Join(t.steer(cmd, run), t.handOverPlan(cmd, run)); err != nil {
		return nil, nil, errors.Join(err, run.Close())
	}
	return cmd, run.Close, nil
}

// hideOtherDrivers stops a program that loads modules from a folder of its own choosing.
func (t Target) hideOtherDrivers() []string {
	var variables []string
	for _, api := range host.APIs() {
		used := slices.ContainsFunc(t.Modules, func(m *process.Module) bool { return m.Driver == api })
		if hideAll := api.Rules().HideAll; hideAll != "" && !used {
			variables = append(variables, hideAll)
		}
	}
	return variables
}

func (t Target) handOverPlan(cmd *exec.Cmd, run *store.Run) error {
	if !t.HasChooser {
		return nil
	}
	plan := struct {
		Format int `json:"format"`
		choose.Choice
		Core    []string `json:"core"`
		Modules []Module `json:"modules"`
		// The variables are set already, and the program lists the devices itself.
		Variables [0]int `json:"variables"`
		Devices   [0]int `json:"devices"`
	}{Format: PlanFormat, Choice: t.Choice, Core: t.Core}
	for _, m := range t.Modules {
		plan.Modules = append(plan.Modules, ModuleOf(m))
	}
	data, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	const name = "plan.json"
	cmd.Env = append(cmd.Env, chooser.PlanVariable+"="+filepath.Join(run.Dir, name))
	return run.Write(name, data)
}
