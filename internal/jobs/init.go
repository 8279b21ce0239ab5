package jobs

import (
	"context"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Init writes a starting configuration into a folder that has none.
type Init struct {
	Dir string
	// For is a binding, as NAME or NAME@VERSION, whose own source is to be built.
	For string
}

// Initialised names the new file, and the ggml that it builds. Tree is nil for the locked ggml.
type Initialised struct {
	Path    string `json:"path"`
	GGML    string `json:"ggml"`
	GGMLDir string `json:"ggml_dir,omitempty"`
	// Libraries and Programs are the project's targets that the file names.
	Libraries []string `json:"libraries,omitempty"`
	Programs  []string `json:"programs,omitempty"`
	// Binding is NAME@VERSION, and Source the URL or folder of what that version was made for.
	Binding string       `json:"binding,omitempty"`
	Source  string       `json:"source,omitempty"`
	Tree    *source.Tree `json:"-"`
}

// Run does the job.
func (j Init) Run(ctx context.Context, progress *ui.Progress) (*Initialised, error) {
	if err := config.CheckAbsent(j.Dir); err != nil {
		return nil, err
	}
	if j.For != "" {
		return j.forBinding(ctx, progress)
	}
	var tree *source.Tree
	if _, err := os.Stat(filepath.Join(j.Dir, "CMakeLists.txt")); err == nil {
		if tree, err = source.Inspect(ctx, j.Dir); fault.IsInput(err) && ctx.Err() == nil {
			progress.Printf("not using this folder as the source: %v", err)
		} else if err != nil {
			return nil, err
		}
	}
	path, err := config.Create(j.Dir, tree)
	if err != nil {
		return nil, err
	}
	if tree == nil {
		return &Initialised{Path: path, GGML: source.DefaultVersion}, nil
	}
	written, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	return &Initialised{
		Path:      path,
		GGML:      tree.Version,
		GGMLDir:   tree.GGMLDir,
		Libraries: written.Project.Libraries,
		Programs:  written.Project.Programs,
		Tree:      tree,
	}, nil
}
