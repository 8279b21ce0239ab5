package proof

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// These start the names in a proof that are no absolute paths.
const (
	sourceRoot     = "$SOURCE"
	patternPrefix  = "matches of "
	variablePrefix = "variable "
)

// Places says where a build's files lie.
type Places struct {
	// Cache holds the locked tools and what builds generate. Keys cover both, so no proof names them.
	Cache string
	// Source is a tree's copy of the source, and Build is where its commands run.
	Source, Build string
	// SourceFiles, if set, has the hash of each file of the source by its slash path. Source is then not looked at.
	SourceFiles map[string]string
	// Began, if set, is when the work began.
	Began time.Time
}

// View is this machine's files at one moment: it looks at each only once.
// [View.Prove] and [View.Changes] are safe for use by many goroutines.
type View struct {
	places Places
	// sources and covered are the spellings of Places.Source and of the cache's folders, each with a last slash.
	sources, covered []string

	mu      sync.Mutex
	states  map[string]string
	regular map[string]bool
	times   map[string]time.Time
	headers map[string]header
	// holders lists, for a name in lower case, the folders in listed that have such a child.
	holders map[string][]string
	listed  map[string]bool
}

// NewView returns a view that has looked at no file yet.
func NewView(places Places) *View {
	return &View{
		places:  places,
		sources: spellings(places.Source),
		covered: spellings(filepath.Join(places.Cache, "toolchains"), filepath.Join(places.Cache, "work")),
		states:  map[string]string{},
		times:   map[string]time.Time{},
		regular: map[string]bool{},
		headers: map[string]header{},
		holders: map[string][]string{},
		listed:  map[string]bool{},
	}
}

// spellings adds where symbolic links lead, since tools find their own files through them.
func spellings(folders ...string) []string {
	var all []string
	for _, folder := range folders {
		if folder == "" {
			continue
		}
		all = append(all, filepath.ToSlash(folder)+"/")
		if resolved, err := filepath.EvalSymlinks(folder); err == nil && resolved != folder {
			all = append(all, filepath.ToSlash(resolved)+"/")
		}
	}
	return all
}

// absolute resolves a path from a command or a list of headers.
func (v *View) absolute(file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(v.places.Build, file)
}

// nameOf returns what a proof calls an absolute path, or "" if keys cover it.
func (v *View) nameOf(file string) string {
	file = filepath.ToSlash(file)
	for _, source := range v.sources {
		if inside, ok := strings.CutPrefix(file+"/", source); ok {
			return path.Join(sourceRoot, inside)
		}
	}
	for _, folder := range v.covered {
		if strings.HasPrefix(file+"/", folder) {
			return ""
		}
	}
	return file
}

func (v *View) pathOf(name string) string {
	if inside, ok := strings.CutPrefix(name, sourceRoot); ok {
		return filepath.Join(v.places.Source, inside)
	}
	return filepath.FromSlash(name)
}

func (v *View) isFile(name string) bool {
	if inside, ok := InSource(name); ok && v.places.SourceFiles != nil {
		return v.places.SourceFiles[inside] != ""
	}
	regular, known := v.regular[name]
	if !known {
		info, err := os.Stat(v.pathOf(name))
		regular = err == nil && info.Mode().IsRegular()
		v.regular[name] = regular
	}
	return regular
}

func (v *View) state(name string) string {
	state, known := v.states[name]
	if !known {
		state = v.readState(name)
		v.states[name] = state
	}
	return state
}

func (v *View) readState(name string) string {
	if inside, ok := InSource(name); ok && v.places.SourceFiles != nil {
		return v.places.SourceFiles[inside]
	}
	if variable, ok := strings.CutPrefix(name, variablePrefix); ok {
		// A build is given no secret, so none is hashed either.
		seen := proc.WithoutSecrets([]string{variable + "=" + os.Getenv(variable)})
		return fsutil.HashBytes([]byte(strings.Join(seen, "")))
	}
	if pattern, ok := strings.CutPrefix(name, patternPrefix); ok {
		matches, _ := filepath.Glob(filepath.FromSlash(pattern))
		for i, match := range matches {
			matches[i] += " " + v.state(filepath.ToSlash(match))
		}
		return fsutil.HashBytes([]byte(strings.Join(matches, "\n")))
	}
	if !v.isFile(name) {
		if fsutil.Exists(v.pathOf(name)) {
			return "no file"
		}
		return ""
	}
	sum, _, err := fsutil.HashFile(v.pathOf(name))
	if err != nil {
		return "unreadable"
	}
	return sum
}

// touchedSince uses a file's time only to distrust it. The source is the tree's own copy, which nobody edits.
func (v *View) touchedSince(name string, since time.Time) bool {
	if since.IsZero() || strings.HasPrefix(name, sourceRoot) {
		return false
	}
	changed, known := v.times[name]
	if !known {
		changed = changeTime(v.pathOf(name))
		v.times[name] = changed
	}
	// A time in the future comes from another machine's clock.
	return changed.After(since) && changed.Before(time.Now())
}
