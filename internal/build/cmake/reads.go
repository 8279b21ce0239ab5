package cmake

import (
	"context"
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

// removeLeftovers removes what an earlier build generated and this one does not, since a compiler would still find it.
func (s *Spec) removeLeftovers(ctx context.Context, trace proof.Trace) error {
	record := s.Folder.readRecord()
	written := trace.Written(s.Folder.Source(), s.Folder.Build())
	for _, name := range record.Configured {
		if !slices.Contains(written, name) {
			// It may be gone already, or be a folder that was given in the place of a file.
			_ = os.Remove(filepath.Join(s.Folder.Build(), name))
		}
	}
	record.Configured = written
	// Ninja before 1.10 lacks this tool.
	_, _ = s.AskNinja(ctx, "-t", "cleandead")
	return s.Folder.writeRecord(record)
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
	record.Began = began
	record.Source = s.Source.SHA256
	return s.Folder.writeRecord(record)
}

// recordReads notes what the targets' steps have read, whether they all succeeded or not, and returns all of it.
func (s *Spec) recordReads(
	ctx context.Context,
	view *proof.View,
	run Run,
	targets []string,
	trace proof.Trace,
) (*proof.Reads, error) {
	outputs, err := s.readsOf(ctx, view, run, targets)
	if err != nil {
		return nil, err
	}
	all := view.NewReads()
	all.AddTrace(trace, !s.Compiler.Locked())
	all.FindLibraries(proof.BuiltInOf(s.Folder.Build(), s.Compiler.Locked()))
	record := s.Folder.readRecord()
	for output, reads := range outputs {
		record.Outputs[output] = view.Prove(reads).Digest()
		if sources := reads.Sources(); len(sources) > 0 {
			record.Objects[output] = sources
		}
		all.Add(reads)
	}
	record.Began = time.Time{}
	record.Source = ""
	return all, s.Folder.writeRecord(record)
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
