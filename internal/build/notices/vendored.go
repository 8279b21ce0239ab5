package notices

import (
	"bytes"
	"cmp"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
)

// upstream is a well-known project, as vulnerability scanners name it.
type upstream struct {
	name, license string
	// repository is its OWNER/NAME on GitHub, and tagPrefix what its tags have before a version.
	repository, tagPrefix string
}

// knownFiles gives the libraries that projects around ggml copy in, by the file that holds each one's version.
var knownFiles = map[string]upstream{
	"httplib.h":          {"cpp-httplib", "MIT", "yhirose/cpp-httplib", "v"},
	"json.hpp":           {"nlohmann-json", "MIT", "nlohmann/json", "v"},
	"miniaudio.h":        {"miniaudio", "Unlicense OR MIT-0", "mackron/miniaudio", ""},
	"minja.hpp":          {"minja", "MIT", "google/minja", ""},
	"miniz.h":            {"miniz", "MIT", "richgel999/miniz", ""},
	"stb_image.h":        {"stb_image", "MIT OR Unlicense", "nothings/stb", ""},
	"stb_image_write.h":  {"stb_image_write", "MIT OR Unlicense", "nothings/stb", ""},
	"stb_image_resize.h": {"stb_image_resize", "MIT OR Unlicense", "nothings/stb", ""},
	"stb_vorbis.c":       {"stb_vorbis", "MIT OR Unlicense", "nothings/stb", ""},
	"subprocess.h":       {"subprocess.h", "Unlicense", "sheredom/subprocess.h", ""},
	"xxhash.h":           {"xxhash", "BSD-2-Clause", "cyan4973/xxhash", "v"},
}

// knownProjects gives the repositories of the projects that carry ggml, by the name in their CMake file.
var knownProjects = map[string]upstream{
	"llama.cpp":        {repository: "ggml-org/llama.cpp", tagPrefix: "v"},
	"whisper.cpp":      {repository: "ggml-org/whisper.cpp", tagPrefix: "v"},
	"stable-diffusion": {repository: "leejet/stable-diffusion.cpp"},
}

// purl returns the package URL of a version. Without a repository, only a version makes one worth stating.
func (u upstream) purl(name, version string) string {
	switch {
	case u.repository != "" && version != "":
		return "pkg:github/" + strings.ToLower(u.repository) + "@" + url.QueryEscape(u.tagPrefix+version)
	case u.repository != "":
		return "pkg:github/" + strings.ToLower(u.repository)
	case version != "":
		return "pkg:generic/" + url.QueryEscape(name) + "@" + url.QueryEscape(version)
	}
	return ""
}

// vendoredCode is what the compiled files of one copied library say of it.
type vendoredCode struct {
	upstream
	version string
}

// vendoredSet holds libraries by the folder or file that a project keeps each in.
type vendoredSet map[string]*vendoredCode

// add learns from one compiled file. key is "" for a file outside the vendor folders.
func (set vendoredSet) add(key, name string, code []byte, notices []licenses.Notice) {
	if known, ok := knownFiles[path.Base(name)]; ok && (key != "" || versionIn(code) != "") {
		set[path.Base(name)] = &vendoredCode{known, versionIn(code)}
		// The library's other files tell nothing more.
		set[key] = nil
		return
	}
	if library, seen := set[key]; key == "" || seen && library == nil {
		return
	}
	if set[key] == nil {
		set[key] = &vendoredCode{upstream: upstream{name: key}}
	}
	library := set[key]
	library.version = cmp.Or(library.version, versionIn(code))
	library.repository = cmp.Or(library.repository, repositoryIn(code, key))
	for _, notice := range notices {
		library.license = cmp.Or(library.license, notice.License)
	}
}

var (
	// These match #define X_VERSION "1.2.3", the first of a library's X_VERSION_MAJOR, _MINOR and _PATCH, and "x - v1.2".
	versionText    = regexp.MustCompile(`(?m)^\s*#\s*define\s+\w*_VERSION(?:_STRING)?\s+"v?(\d+(?:\.\d+)+)"`)
	versionNumbers = regexp.MustCompile(`#\s*define\s+\w*_MAJOR\w*\s+(\d+).*\n\s*#\s*define\s+\w*_MINOR\w*\s+(\d+).*\n` +
		`(?:\s*#\s*define\s+\w*_(?:PATCH|REVISION|RELEASE|MICRO)\w*\s+(\d+))?`)
	versionBanner = regexp.MustCompile(`^\W*[\w. ]+ - v(\d+(?:\.\d+)+)`)
	gitHubAddress = regexp.MustCompile(`github\.com/([\w-]+/[\w.-]*\w)`)
)

// versionIn returns the version that a source file states, or "". A file that holds other libraries states its own first.
func versionIn(code []byte) string {
	var version string
	first := len(code)
	for _, pattern := range []*regexp.Regexp{versionBanner, versionText, versionNumbers} {
		if at := pattern.FindIndex(code[:first]); at != nil {
			numbers := pattern.FindSubmatch(code[at[0]:])[1:]
			version = strings.TrimSuffix(string(bytes.Join(numbers, []byte("."))), ".")
			first = at[0]
		}
	}
	return version
}

// repositoryIn returns the repository that a file's opening comment links to, if that is named like the library.
func repositoryIn(code []byte, library string) string {
	const opening = 2048
	for _, match := range gitHubAddress.FindAllSubmatch(code[:min(len(code), opening)], -1) {
		if strings.Contains(strings.ToLower(string(match[1])), strings.ToLower(library)) {
			return strings.TrimSuffix(string(match[1]), ".git")
		}
	}
	return ""
}
