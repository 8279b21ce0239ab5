package objects

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/proof"
)

// step is a command that makes one file from one source, and lists what else it read.
type step struct {
	// command is as Ninja gave it, and tool is that without its launchers.
	command, tool  []string
	source, output string
	// flags describe the step to ccache, as a compiler's would.
	flags []string
	// hidden is what decides the output, though neither the command nor the list of files shows it.
	hidden string
	// outside stands for the files outside the source and the lock that the command names. Most name none.
	outside string
	// depfile is set if the tool's own list cannot be trusted, and is written with what [shaderIncludes] finds.
	depfile string
}

func (s Settings) parse(command []string) (step, bool) {
	st := step{command: command, tool: command}
	for _, launcher := range s.Launchers {
		if len(launcher) < len(command) && slices.Equal(command[:len(launcher)], launcher) &&
			len(command)-len(launcher) < len(st.tool) {
			st.tool = command[len(launcher):]
		}
	}
	st.outside = proof.NamedOutside(s.places(), st.tool)
	if st.value("--glslc") != "" {
		return shaderStep(st)
	}
	st.source = st.value("-c")
	st.output = st.value("-o")
	if st.source == "" || st.output == "" || st.value("-MF") == "" {
		return st, false
	}
	// A compiler may be two words, as `zig cc` is.
	st.flags = st.tool[slices.IndexFunc(st.tool, func(word string) bool { return strings.HasPrefix(word, "-") }):]
	st.hidden = s.rivalHeaders(st)
	// Code for this very processor or GPU suits no other machine.
	return st, !slices.ContainsFunc(st.flags, func(flag string) bool { return strings.HasSuffix(flag, "=native") })
}

// value returns the word after a flag, or "".
func (st step) value(flag string) string {
	if i := slices.Index(st.tool, flag); i >= 0 && i+1 < len(st.tool) {
		return st.tool[i+1]
	}
	return ""
}

// rivalHeaders lists the files whose names occur in more than one of the source's folders that a step searches.
// So an object with such a header and one without are both kept. [order.searches] is what proves either.
func (s Settings) rivalHeaders(st step) string {
	folders := []string{filepath.Dir(st.source)}
	for _, flag := range st.flags {
		if folder, ok := strings.CutPrefix(flag, "-I"); ok {
			folders = append(folders, filepath.Clean(folder))
		}
	}
	slices.Sort(folders)
	byName := map[string][]string{}
	for _, folder := range slices.Compact(folders) {
		// What the build folder holds depends on how far the build is.
		if inside, ok := strings.CutPrefix(folder+"/", s.Source+"/"); ok {
			files, _ := os.ReadDir(folder)
			for _, file := range files {
				byName[file.Name()] = append(byName[file.Name()], inside+file.Name())
			}
		}
	}
	var rivals []string
	for _, paths := range byName {
		if len(paths) > 1 {
			rivals = append(rivals, paths...)
		}
	}
	slices.Sort(rivals)
	return strings.Join(rivals, "\n")
}

// portable spells the tree's and the cache's paths from dir, as every machine would.
func (s Settings) portable(words []string, dir string) []string {
	var pairs []string
	for _, place := range []string{s.Tree, s.Cache} {
		if relative, err := filepath.Rel(dir, place); err == nil {
			pairs = append(pairs, place+"/", relative+"/")
		}
	}
	replacer := strings.NewReplacer(pairs...)
	words = slices.Clone(words)
	for i, word := range words {
		// A path in a definition ends up in the object.
		if !strings.HasPrefix(word, "-D") && !namesOutput(words, i) {
			words[i] = replacer.Replace(word)
		}
	}
	return words
}

// namesOutput reports whether a word says where a compile's result goes.
// CMake may spell a source's whole path inside it.
func namesOutput(words []string, i int) bool {
	return i > 0 && slices.Contains([]string{"-o", "-MT", "-MF"}, words[i-1])
}

// identity hashes the exact command, less where its result goes.
// ccache alone would pass over the compiler's path and some flags' values.
func (s Settings) identity(st step, dir string) string {
	words := s.portable(st.tool, dir)
	for i := range words {
		if namesOutput(words, i) {
			words[i] = ""
		}
	}
	return fsutil.HashBytes([]byte(strings.Join(append(words, s.Tools, st.hidden+st.outside), "\x00")))
}
