package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

var (
	namePattern    = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)
	versionPattern = regexp.MustCompile(`^[A-Za-z0-9][\w.+-]*$`)
	packagePattern = regexp.MustCompile(`^\w+([.-]\w+)*$`)
	urlPattern     = regexp.MustCompile(`^https?://[^\s/@]+(/\S*)?$`)
	macroPattern   = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	optionPattern  = regexp.MustCompile(`^[A-Za-z_][\w.+-]*$`)
	drivePattern   = regexp.MustCompile(`^[A-Za-z]:[\\/]`)
)

type (
	releaseName    string
	releaseVersion string
	plainVersion   string
	packageID      string
	publicURL      string
	macroName      string
	macroValue     string
	optionName     string
)

func match[S ~string](out *S, text string, pattern *regexp.Regexp, rule string) error {
	*out = S(strings.TrimSpace(text))
	if !pattern.MatchString(string(*out)) {
		return fmt.Errorf("%q is not %s", text, rule)
	}
	return nil
}

func (n *releaseName) UnmarshalText(text []byte) error {
	return match(n, string(text), namePattern, "a name that files can carry; use letters, digits and . _ -")
}

func (v *plainVersion) UnmarshalText(text []byte) error {
	return match(v, string(text), versionPattern,
		"a version that files can carry; write one like 1.1.1, 1.1.1.1 or b6123")
}

func (v *releaseVersion) UnmarshalText(text []byte) error {
	*v = releaseVersion(strings.TrimSpace(string(text)))
	return CheckVersion(string(*v))
}

// VersionPlaceholder matches what a release's version may take from the project.
var VersionPlaceholder = regexp.MustCompile(`\{(version|build|commit)\}`)

// CheckVersion says why text cannot be a release's version.
func CheckVersion(text string) error {
	if !versionPattern.MatchString(VersionPlaceholder.ReplaceAllString(text, "0")) {
		return new(plainVersion).UnmarshalText([]byte(text))
	}
	return nil
}

func (p *packageID) UnmarshalText(text []byte) error {
	return match(p, strings.TrimSuffix(string(text), "."), packagePattern,
		"the start of a NuGet package id; write one like Example.Ggml")
}

func (u *publicURL) UnmarshalText(text []byte) error {
	// The text is not quoted, as it may hold a password.
	if match(u, string(text), urlPattern, "") != nil {
		return errors.New(
			"this is not a URL that packages can show; write one like https://example.com/team/app, with no login",
		)
	}
	return nil
}

func (m *macroName) UnmarshalText(text []byte) error {
	return match(m, variableName(text), macroPattern, "the name of a C macro; write a line like `GGML_MAX_NAME: 128`")
}

func (o *optionName) UnmarshalText(text []byte) error {
	name, _, _ := strings.Cut(variableName(text), ":")
	return match(o, name, optionPattern, "the name of a CMake option; write a line like `GGML_LTO: ON`")
}

// variableName drops a pasted -D. C and CMake tell letter case apart, so only names that are surely upper case are changed.
func variableName(text []byte) string {
	name := strings.TrimPrefix(string(text), "-D")
	upper := strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	if strings.HasPrefix(upper, "GGML_") || strings.HasPrefix(upper, "CMAKE_") && name == strings.ToLower(name) {
		return upper
	}
	return name
}

func (m *macroValue) UnmarshalText(text []byte) error {
	*m = macroValue(text)
	if strings.Contains(string(text), "\n") {
		return errors.New("a C definition cannot span lines; write it on one")
	}
	return nil
}

func (macroValue) Schema() map[string]any {
	return map[string]any{"type": []string{"string", "number", "boolean", "null"}}
}

type optionValue struct{ phrase }

// UnmarshalList makes a CMake list.
func (o *optionValue) UnmarshalList(items []string) error {
	o.text = strings.Join(items, ";")
	return nil
}

// Check refuses a key without a value, which CMake would take for OFF.
func (options cmakeOptions) Check() error {
	for name, value := range options {
		if value.Line == 0 {
			return fmt.Errorf(`%s has no value; write ON, OFF, or "" for an empty one`, name)
		}
	}
	return nil
}

type versionRange struct{ phrase }

func (v versionRange) Check() error {
	if v.text == "" {
		return nil
	}
	return source.CheckRange(v.text)
}

// location is a URL, or a path that is relative to the file.
type location struct{ phrase }

func (l location) from(dir string) string {
	if l.text == "" || source.IsURL(l.text) || drivePattern.MatchString(l.text) {
		return l.text
	}
	// One file serves Windows and the others.
	path := filepath.FromSlash(strings.ReplaceAll(l.text, `\`, "/"))
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~"+string(filepath.Separator)) {
		return filepath.Join(home, path[1:])
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// files expands a glob in the last element, in order of name. A plain path is left for its reader to check.
func (l location) files(dir string) ([]string, error) {
	path := l.from(dir)
	if _, err := os.Stat(path); err == nil || !strings.ContainsAny(filepath.Base(path), "*?[") {
		return []string{path}, nil
	}
	entries, _ := os.ReadDir(filepath.Dir(path))
	var paths []string
	for _, entry := range entries {
		if ok, _ := filepath.Match(filepath.Base(path), entry.Name()); ok && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	if len(paths) == 0 {
		return nil, l.Errorf("no file matches %s; paths are relative to %s", l.text, dir)
	}
	return paths, nil
}

type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	// A small bare number was surely meant in megabytes, but which kind?
	if size, ok := ui.ParseSize(string(text)); ok && size >= 1e4 {
		*s = byteSize(size)
		return nil
	}
	return fmt.Errorf("%q is not a package size of 10 kB or more; write one like 250MB or 200MiB", text)
}
