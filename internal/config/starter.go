package config

import (
	_ "embed"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/projects"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/matrix"
)

//go:embed starter.yaml.tmpl
var starterText string

// Create writes a commented configuration into dir and returns its path. tree is the source in dir, or nil if there is none.
func Create(dir string, tree *source.Tree) (string, error) {
	if err := CheckAbsent(dir); err != nil {
		return "", err
	}
	data, err := starterFor(tree)
	if err != nil {
		return "", err
	}
	return data.write(dir)
}

func (data starter) text() (string, error) {
	// Go's quoting is a subset of YAML's.
	form := template.Must(template.New("").Funcs(template.FuncMap{"quote": strconv.Quote}).Parse(starterText))
	var text strings.Builder
	err := form.Execute(&text, data)
	return text.String(), err
}

func (data starter) write(dir string) (string, error) {
	text, err := data.text()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", fault.Input(err)
	}
	path := filepath.Join(dir, FileName)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", fault.Input(err)
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
		return "", err
	}
	return path, nil
}

// CheckAbsent returns an input error if dir already has a configuration.
func CheckAbsent(dir string) error {
	existing, err := Find(dir)
	if existing != "" {
		return fault.Inputf("%s already exists; edit it, or move it away to start again", existing)
	}
	return err
}

// starter is what the template reads.
type starter struct {
	Tree      *source.Tree
	Project   source.Project
	Preset    projects.Preset
	For       *ForBinding
	Chooser   bool
	Version   string
	Versions  []string
	Platforms []matrix.Platform
	Backends  []matrix.Backend
}

func starterFor(tree *source.Tree) (starter, error) {
	locked, err := source.Describe("")
	if err != nil {
		return starter{}, err
	}
	data := starter{Tree: tree, Version: locked.Version, Versions: source.Versions(), Platforms: matrix.Platforms()}
	// The chooser wraps ggml's registry, which an old fork lacks.
	data.Chooser = tree == nil || slices.Contains(tree.Files(), path.Join(tree.GGMLDir, "src", "ggml-backend-reg.cpp"))
	hasBackend := locked.HasBackend
	if tree != nil {
		hasBackend = tree.HasBackend
		if data.Project, err = tree.Project(); err != nil {
			return starter{}, err
		}
	}
	if tree != nil && tree.GGMLDir != "." {
		if data.Preset, err = projects.For(tree); err != nil {
			return starter{}, err
		}
	}
	if !namePattern.MatchString(data.Project.Name) {
		data.Project.Name = defaultName
	}
	for _, backend := range matrix.Backends() {
		if hasBackend(backend.Family()) {
			data.Backends = append(data.Backends, backend)
		}
	}
	return data, nil
}
