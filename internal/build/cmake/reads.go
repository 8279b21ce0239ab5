package cmake

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/proof"
)

func (s *Spec) newView(began time.Time) *proof.View {
	return proof.NewView(proof.Places{
		Cache:       s.cache,
		Source:      s.Folder.Source(),
		Build:       s.Folder.Build(),
		SourceFiles: s.Source.Hashes(nil),
		Began:       began,
	})
}

// removeStale removes each output on the way to the targets that would not be made from the same files now.
func (s *Spec) removeStale(ctx context.Context, run Run, targets []string, began time.Time) error {
	view := s.newView(time.Time{})
	outputs, err := s.readsOf(ctx, view, run, targets)
	if err != nil {
		return err
	}
	record := s.Folder.readRecord()
	for output, reads := range outputs {
		file := filepath.Join(s.Folder.Build(), output)
		if !filepath.IsLocal(output) || !fsutil.Exists(file) {
			delete(record.Outputs, output)
			continue
		}
		now := view.Prove(reads)
		if record.leftByKilledBuild(file, s.Source.SHA256) && view.UntouchedSince(now, record.Began) {
			record.Outputs[output] = now.Digest()
		}
		if record.Outputs[output] == now.Digest() {
			continue
		}
		delete(record.Outputs, output)
		if err := os.RemoveAll(file); err != nil {
			return err
		}
	}
	return s.Folder.writeRecord(treeRecord{Outputs: record.Outputs, Began: began, Source: s.Source.SHA256})
}

// recordReads notes what the targets' steps have read, whether they all succeeded or not, and returns all of it.
func (s *Spec) recordReads(ctx context.Context, view *proof.View, run Run, targets []string) (*proof.Reads, error) {
	outputs, err := s.readsOf(ctx, view, run, targets)
	if err != nil {
		return nil, err
	}
	all := view.NewReads()
	if err := all.AddTrace(s.Folder.trace(), !s.Compiler.Locked()); err != nil {
		return nil, err
	}
	record := s.Folder.readRecord()
	for output, reads := range outputs {
		record.Outputs[output] = view.Prove(reads).Digest()
		all.Add(reads)
	}
	return all, s.Folder.writeRecord(treeRecord{Outputs: record.Outputs})
}

// readsOf returns what each step on the way to the targets reads, by the step's first output.
func (s *Spec) readsOf(
	ctx context.Context,
	view *proof.View,
	run Run,
	targets []string,
) (map[string]*proof.Reads, error) {
	steps, err := s.ninjaSteps(ctx, targets)
	if err != nil {
		return nil, err
	}
	headers, err := s.ListedFiles(ctx)
	if err != nil {
		return nil, err
	}
	builtIn := proof.BuiltInOf(s.Folder.Build(), s.Compiler.Locked())
	// The user's launcher changes no output.
	launcher := run.Launch.UserLauncher
	isLauncher := func(word string) bool { return launcher != "" && strings.HasSuffix(word, launcher) }
	outputs := map[string]*proof.Reads{}
	for _, step := range steps {
		output := filepath.ToSlash(step.Output)
		words := slices.DeleteFunc(proof.Words(step.Command), isLauncher)
		reads := view.NewReads()
		reads.AddCommand(words)
		reads.AddHeaders(headers[output], builtIn.IncludeFolders)
		if !slices.Contains(words, "-c") {
			reads.FindLibraries(builtIn)
		}
		outputs[output] = reads
	}
	return outputs, nil
}

type ninjaStep struct {
	Command string `json:"command"`
	Output  string `json:"output"`
}

// ninjaSteps lists the steps on the way to the targets. Of Ninja's tools, one knows the way and another the outputs.
func (s *Spec) ninjaSteps(ctx context.Context, targets []string) ([]ninjaStep, error) {
	commands, err := s.AskNinja(ctx, append([]string{"-t", "commands"}, s.ninjaTargets(targets)...)...)
	if err != nil {
		return nil, err
	}
	wanted := map[string]bool{}
	for command := range strings.Lines(commands) {
		wanted[strings.TrimSpace(command)] = true
	}
	database, err := s.AskNinja(ctx, "-t", "compdb")
	if err != nil {
		return nil, err
	}
	var steps []ninjaStep
	if err := json.Unmarshal([]byte(database), &steps); err != nil {
		return nil, fmt.Errorf("reading Ninja's list of steps: %w", err)
	}
	var needed []ninjaStep
	listed := map[string]bool{}
	for _, step := range steps {
		command := strings.TrimSpace(step.Command)
		listed[command] = true
		if wanted[command] {
			needed = append(needed, step)
		}
	}
	// Ninja's list leaves out a step that has no input. It gets a name that is no file of the folder.
	for command := range wanted {
		if !listed[command] {
			needed = append(needed, ninjaStep{Command: command, Output: "../" + fsutil.HashBytes([]byte(command))})
		}
	}
	return needed, nil
}

// ListedFiles returns the files that each output in Ninja's log was made from. The log also holds those of earlier builds.
func (s *Spec) ListedFiles(ctx context.Context) (map[string][]string, error) {
	log, err := s.AskNinja(ctx, "-t", "deps")
	headers := map[string][]string{}
	var output string
	for line := range strings.Lines(filepath.ToSlash(log)) {
		if name, _, starts := strings.Cut(line, ": #deps "); starts {
			output = name
			headers[output] = nil
		} else if file := strings.TrimSpace(line); file != "" {
			headers[output] = append(headers[output], file)
		}
	}
	return headers, err
}
