package cmake

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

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
