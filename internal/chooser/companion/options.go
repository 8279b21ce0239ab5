package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const optionsFormat = 1

// options are the loader's, as JSON. Paths are relative to the bundle's folder.
type options struct {
	Format         int              `json:"format"`
	Only           []matrix.Backend `json:"only"`
	Prefer         []matrix.Backend `json:"prefer"`
	Without        []matrix.Backend `json:"without"`
	MinMemory      uint64           `json:"min_memory"`
	Offline        bool             `json:"offline"`
	AllUsable      bool             `json:"all_usable"`
	RequireGPU     bool             `json:"require_gpu"`
	AllowSoftware  bool             `json:"allow_software"`
	Level          string           `json:"level"`
	Variant        string           `json:"variant"`
	WithoutRuntime bool             `json:"without_runtime"`
	RequireVersion string           `json:"require_version"`
	RequireCommit  string           `json:"require_commit"`
	RequireProject bundles.Project  `json:"require_project"`
	Store          string           `json:"store"`
	Timeout        string           `json:"timeout"`
	Recheck        bool             `json:"recheck"`
	From           string           `json:"from"`
	PinDigest      *string          `json:"pin_digest"`
	PinKeys        []string         `json:"pin_keys"`
	BackendDirs    []string         `json:"backend_dirs"`
	RuntimeDirs    []string         `json:"runtime_dirs"`
}

func readOptions(folder, given string) ([]loader.Option, error) {
	o, err := mergeOptions(folder, given)
	if err != nil {
		return nil, err
	}
	return o.forLoader(folder)
}

// mergeOptions lays the caller's keys over those of the bundle's file.
func mergeOptions(folder, given string) (*options, error) {
	var o options
	path := filepath.Join(folder, chooser.OptionsFile)
	shipped, err := limits.Options.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := errors.Join(o.decode(path, shipped), o.decode("the options of ggmlpack_open", []byte(given))); err != nil {
		return nil, err
	}
	return &o, nil
}

func (o *options) decode(origin string, text []byte) error {
	text = bytes.TrimSpace(base.Text(text))
	if len(text) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(o)
	if err == nil && decoder.InputOffset() < int64(len(text)) {
		err = errors.New("more text follows the object")
	}
	if o.Format > optionsFormat {
		return fmt.Errorf("%s: format %d is newer than this chooser reads (%d); use a newer release",
			origin, o.Format, optionsFormat)
	} else if err != nil {
		return fmt.Errorf(`%s: %s; write one JSON object, such as {"prefer": ["vulkan"], "require_gpu": true}`,
			origin, strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

func (o *options) forLoader(folder string) ([]loader.Option, error) {
	locate := func(path string) string {
		if path == "" || filepath.IsAbs(path) || strings.Contains(path, "://") {
			return path
		}
		return filepath.Join(folder, path)
	}
	list := []loader.Option{
		loader.Only(o.Only...),
		loader.Prefer(o.Prefer...),
		loader.Without(o.Without...),
		loader.MinMemory(o.MinMemory),
		loader.Level(o.Level),
		loader.Variant(o.Variant),
		loader.RequireVersion(o.RequireVersion),
		loader.RequireCommit(o.RequireCommit),
		loader.RequireProject(o.RequireProject),
		loader.StoreIn(locate(o.Store)),
	}
	add := func(wanted bool, option loader.Option) {
		if wanted {
			list = append(list, option)
		}
	}
	add(o.AllUsable, loader.AllUsable())
	add(o.RequireGPU, loader.RequireGPU())
	add(o.AllowSoftware, loader.AllowSoftware())
	add(o.WithoutRuntime, loader.WithoutRuntime())
	add(o.Offline, loader.Offline())
	add(o.Recheck, loader.Recheck())
	for _, dir := range o.BackendDirs {
		list = append(list, loader.BackendsIn(locate(dir)))
	}
	for _, dir := range o.RuntimeDirs {
		list = append(list, loader.RuntimeIn(locate(dir)))
	}
	if o.Timeout != "" {
		limit, err := time.ParseDuration(o.Timeout)
		if err != nil || limit <= 0 {
			return nil, fmt.Errorf(`the option "timeout" is %q; write a time such as "30s"`, o.Timeout)
		}
		list = append(list, loader.Timeout(limit))
	}
	if o.From == "" {
		if o.PinDigest != nil || o.PinKeys != nil {
			return nil, errors.New(`a pin applies to the release that "from" names; give that option too`)
		}
		return list, nil
	}
	if o.PinDigest != nil {
		list = append(list, loader.PinDigest(*o.PinDigest))
	}
	add(o.PinKeys != nil, loader.PinKey(o.PinKeys...))
	source, err := loader.Locate(locate(o.From))
	return append(list, loader.DownloadFrom(source)), err
}
