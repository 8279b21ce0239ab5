package proof

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// TraceFlags make CMake write each command that it runs into a file. Its own list of the files that it read lacks
// those of file(READ), of if(EXISTS) and of the programs that it starts.
func TraceFlags(file string) []string {
	return []string{"--trace-expand", "--trace-format=json-v1", "--trace-redirect=" + file}
}

// Trace is the commands of a configure step, less those of CMake's own modules, which its version covers.
type Trace []Call

// Call is one command in a CMake file, with its arguments expanded.
type Call struct {
	File string   `json:"file"`
	Cmd  string   `json:"cmd"`
	Args []string `json:"args"`
}

var cmakeRoot = regexp.MustCompile(`(?m)^CMAKE_ROOT:INTERNAL=(.*?)\r?$`)

// ReadTrace reads the file that [TraceFlags] named, for the build folder that was configured.
func ReadTrace(file, build string) (Trace, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	settings, err := os.ReadFile(filepath.Join(build, "CMakeCache.txt"))
	if err != nil {
		return nil, err
	}
	ownModule := []byte(`"file":""`)
	if root := cmakeRoot.FindSubmatch(settings); root != nil {
		ownModule = slices.Concat([]byte(`"file":"`), root[1], []byte("/"))
	}
	var trace Trace
	for line := range bytes.Lines(text) {
		var c Call
		if !bytes.Contains(line, ownModule) && json.Unmarshal(line, &c) == nil && c.File != "" {
			trace = append(trace, c)
		}
	}
	return trace, nil
}

// Written lists the files that the step wrote, as paths in the build folder.
func (t Trace) Written(source, build string) []string {
	var written []string
	for _, c := range t {
		file := c.output()
		if file == "" {
			continue
		}
		if !filepath.IsAbs(file) {
			// The build folder has the shape of the source.
			folder, _ := filepath.Rel(source, filepath.Dir(c.File))
			file = filepath.Join(build, folder, file)
		}
		if inside, err := filepath.Rel(build, file); err == nil && filepath.IsLocal(inside) {
			written = append(written, inside)
		}
	}
	return written
}

func (c Call) output() string {
	if len(c.Args) < 2 {
		return ""
	}
	isFile := strings.EqualFold(c.Cmd, "file")
	switch {
	case strings.EqualFold(c.Cmd, "configure_file"), isFile && c.Args[0] == "WRITE":
		return c.Args[1]
	case isFile && len(c.Args) > 2 && (c.Args[1] == "OUTPUT" || c.Args[0] == "COPY_FILE"):
		return c.Args[2]
	}
	return ""
}
