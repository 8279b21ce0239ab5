package config

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Project says what to build of a project that carries ggml.
type Project struct {
	// Stated is what the configuration says of the project's identity, which wins over what the source says.
	Stated bundles.Project
	// Libraries and Programs are CMake targets. Headers and Data are globs.
	Libraries, Programs, Headers, Data []string
	// Switches holds the project's own option that must be on for a backend.
	Switches map[matrix.Backend]string
	// CMake holds the options that no part of ggml sees.
	CMake map[string]string
	// OpenSSL gives the project the locked OpenSSL, on the platforms that have one.
	OpenSSL bool
}

// Targets lists the CMake targets to build. Without any, the release has no project.
func (p Project) Targets() []string { return slices.Concat(p.Libraries, p.Programs) }

type projectKeys struct {
	Name      string                     `yaml:"name" doc:"The project's name, where its CMake file does not give the right one."`
	Version   plainVersion               `yaml:"version" doc:"The project's version, where neither its CMake file nor a git tag gives it."`
	Commit    commitID                   `yaml:"commit" doc:"The project's commit, for a source that is not a git checkout."`
	Libraries []string                   `yaml:"libraries" split:",; \n" doc:"CMake targets of the project's shared libraries to ship."`
	Programs  []string                   `yaml:"programs" split:",; \n" doc:"CMake targets of the project's programs to ship."`
	Headers   []string                   `yaml:"headers" split:",;\n" doc:"Globs, from the top of the source, for the project's headers to ship."`
	Data      []string                   `yaml:"data" split:",;\n" doc:"Globs, from the top of the source, for files and folders to ship under the same paths."`
	Switches  map[backendName]optionName `yaml:"switches" doc:"The project's own CMake option that turns a backend on, by backend."`
	CMake     cmakeOptions               `yaml:"cmake" doc:"CMake options for the project's libraries and programs alone."`
	OpenSSL   bool                       `yaml:"openssl" doc:"Let the project's find_package(OpenSSL) find a locked OpenSSL."`
}

func (k projectKeys) project() Project {
	p := Project{
		Stated:    bundles.Project{Name: strings.TrimSpace(k.Name), Version: string(k.Version), Commit: string(k.Commit)},
		Libraries: k.Libraries, Programs: k.Programs, Headers: k.Headers, Data: k.Data, OpenSSL: k.OpenSSL,
	}
	if len(k.CMake) > 0 {
		p.CMake = map[string]string{}
	}
	for name, value := range k.CMake {
		p.CMake[string(name)] = value.text
	}
	if len(k.Switches) > 0 {
		p.Switches = map[matrix.Backend]string{}
	}
	for _, name := range slices.Sorted(maps.Keys(k.Switches)) {
		for _, backend := range name.covered() {
			p.Switches[backend] = string(k.Switches[name])
		}
	}
	return p
}

type commitID string

var commitPattern = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

func (c *commitID) UnmarshalText(text []byte) error {
	return match(c, strings.ToLower(string(text)), commitPattern,
		"a git commit; give seven or more of its hexadecimal digits")
}

// treePath is a slash path below the top of the source.
type treePath string

func (p *treePath) UnmarshalText(text []byte) error {
	name := path.Clean(strings.ReplaceAll(strings.TrimSpace(string(text)), `\`, "/"))
	*p = treePath(name)
	if name == "." || !fs.ValidPath(name) || drivePattern.MatchString(name) {
		return fmt.Errorf("%q is not a path inside the source; write it from the source's top, as in tools/ui/dist", text)
	}
	return nil
}
