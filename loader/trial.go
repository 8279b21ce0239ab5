package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// trial is all that a child process needs to load one module as the application would.
type trial struct {
	Core   []string
	Module ggml.Module
	Env    []string
	// Server is the address of an RPC server, whose devices are the ones to try.
	Server string
	// Project holds the paths of a project's libraries, which are opened after the module.
	Project []string `json:",omitempty"`
}

type verdict struct {
	Devices []ggml.Properties
	Reason  Reason
	Message string
}

var trialJob = child.Define("trial", func(t trial) (verdict, error) {
	_, devices, err := t.start()
	if err != nil {
		why := loadRefusal(t.Module, err)
		return verdict{Reason: why.reason, Message: why.message}, nil
	}
	var v verdict
	for _, device := range devices {
		if err := device.Prove(); errors.Is(err, ggml.ErrWrong) {
			return verdict{Reason: ReasonWrongResult, Message: err.Error() + "; update its driver"}, nil
		} else if err != nil && !errors.Is(err, ggml.ErrUnsupported) {
			return verdict{Reason: ReasonLoadFailed, Message: err.Error()}, nil
		}
		v.Devices = append(v.Devices, device.Properties())
	}
	return v, nil
})

func (t trial) start() (*ggml.API, []ggml.Device, error) {
	api, err := ggml.LoadCore(t.Core)
	if err != nil {
		return nil, nil, err
	}
	registry, err := api.Load(t.Module)
	if err == nil && t.Server != "" {
		registry, err = connect(api, registry, t.Server)
	}
	for _, path := range t.Project {
		if err == nil {
			_, err = dl.Open(path)
		}
	}
	if err != nil {
		return nil, nil, explainMount(err, filepath.Dir(t.Module.Path))
	}
	return api, registry.Devices(), nil
}

func connect(api *ggml.API, rpc ggml.Registry, server string) (ggml.Registry, error) {
	if add := rpc.Proc("ggml_backend_rpc_add_server"); add != 0 {
		if handle := add.WithText(server); handle != 0 {
			return api.Register(handle), nil
		}
	}
	return ggml.Registry{}, fmt.Errorf("no RPC server with a device answers at %s; start one of ggml %s there",
		server, api.Version())
}

// missingLibraryWords are those of glibc (and of package dl on Windows), musl, macOS and Android.
var missingLibraryWords = []string{
	"cannot open shared object file",
	"Error loading shared library",
	"Library not loaded",
	`" not found`,
}

func loadRefusal(m ggml.Module, err error) *refusal {
	if !slices.ContainsFunc(
		missingLibraryWords,
		func(words string) bool { return strings.Contains(err.Error(), words) },
	) {
		return refuse(ReasonLoadFailed, "%v", err)
	}
	remedy := "the bundle should hold it, so tell the release's publisher"
	if len(m.Libraries) == 0 {
		remedy = "use a bundle that holds the vendor's runtime, or put that library on the library path"
	}
	return refuse(ReasonMissingLibrary, "%s needs a library that is missing (%v); %s", filepath.Base(m.Path), err, remedy)
}

// trialLimit leaves time for a driver to compile the kernels of a first run.
func (s *settings) trialLimit() time.Duration { return cmp.Or(s.timeout, 2*time.Minute) }

// prove has a child process load the module and compute on each of its devices, unless it has passed that before.
func (h *rehearsal) prove(ctx context.Context, m *module) *refusal {
	answers := h.release.store.Answers()
	if m.trial.Server != "" {
		answers = ""
	}
	m.proofKey = memo.Key("trial", m.trial, m.content, h.machine())
	if !h.settings.recheck && answers.Get(m.proofKey, &m.proof) {
		return nil
	}
	answers.Forget(m.proofKey)
	name := filepath.Base(m.trial.Module.Path)
	h.settings.enter(PhaseTrial, string(m.backend))
	v, err := trialJob.Run(ctx, h.settings.trialLimit(), m.trial, m.trial.Env...)
	switch {
	case errors.Is(err, child.ErrTimeout):
		return refuse(ReasonTimedOut, "%s: %v; %s gives it longer", name, err, child.TimeoutVariable)
	case errors.Is(err, child.ErrCrashed):
		return refuse(ReasonCrashed, "%s: %v", name, err)
	case err != nil:
		return refuse(ReasonLoadFailed, "%s: %v", name, err)
	case v.Reason != "":
		return &refusal{v.Reason, v.Message}
	case len(v.Devices) == 0 && m.backend != matrix.RPC:
		return refuse(ReasonNoDevice, "%s loads, but accepts none of this machine's devices", name)
	}
	m.proof = v.Devices
	answers.Put(m.proofKey, m.proof)
	return nil
}
