package cmake

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/proof"
)

// generation is the note that a generator leaves when it has finished. It spares each further platform CMake and Ninja.
type generation struct {
	Key   cache.Key   `json:"key"`
	Proof proof.Proof `json:"proof"`
	// Outputs are paths in the build folder.
	Outputs []string `json:"outputs"`
}

// generate builds a claimed generator, unless its last result still holds.
func (w *Workdir) generate(ctx context.Context, run Run, offline *Offline) error {
	folder := w.spec.Folder
	if last, ok := w.spec.lastGeneration(); ok && !run.Launch.Fresh {
		fsutil.MarkUsed(string(folder))
		w.proof = last.Proof
		return nil
	}
	// A build that is killed must not leave the old note beside new files.
	if err := os.Remove(folder.generation()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := w.Build(ctx, run, Request{Offline: offline}); err != nil {
		return err
	}
	outputs := slices.DeleteFunc(slices.Sorted(maps.Keys(folder.readRecord().Outputs)), folder.lacksOutput)
	data, err := json.Marshal(generation{Key: w.spec.generationKey(), Proof: w.proof, Outputs: outputs})
	if err != nil {
		return err
	}
	return fsutil.WriteFile(folder.generation(), data)
}

// lastGeneration reports whether the folder holds what a build would make now.
func (s *Spec) lastGeneration() (generation, bool) {
	var last generation
	data, _ := os.ReadFile(s.Folder.generation())
	if json.Unmarshal(data, &last) != nil || last.Key != s.generationKey() {
		return last, false
	}
	if slices.ContainsFunc(last.Outputs, s.Folder.lacksOutput) {
		return last, false
	}
	return last, len(s.newView(time.Time{}).Changes(last.Proof)) == 0
}

func (s *Spec) generationKey() cache.Key {
	inputs := maps.Clone(s.Inputs)
	inputs["source"] = s.Source.SHA256
	inputs["ggmlpack"] = cache.SelfHash()
	return inputs.Key()
}

func (f Folder) lacksOutput(name string) bool { return !fsutil.Exists(filepath.Join(f.Build(), name)) }
