package cmake

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// The folders and files of a tree's build tree.
func (t *Tree) sourceDir() string { return filepath.Join(t.Dir, "ggml") }
func (t *Tree) buildDir() string  { return filepath.Join(t.Dir, "build") }
func (t *Tree) outputDir() string { return filepath.Join(t.Dir, "build", "bin") }
func (t *Tree) hookPath() string  { return filepath.Join(t.Dir, "hook.cmake") }
func (t *Tree) logPath() string   { return filepath.Join(t.Dir, "build.log") }

// corePath is a copy of the library that the core is linked by. Its path stays put when the core is built again.
func (t *Tree) corePath() string {
	return filepath.Join(t.Dir, "link", linkName(t.Compiler, "ggml-base"))
}

// env is what the tree adds to the environment.
func (t *Tree) env() map[string]string {
	// Sub-builds that ggml starts learn the compiler only from here.
	env := map[string]string{"CC": commandLine(t.Compiler.CC), "CXX": commandLine(t.Compiler.CXX)}
	maps.Copy(env, t.Compiler.Env)
	maps.Copy(env, t.Module.Env)
	return env
}

// commandLine joins a command as CMake reads CC: a whole path, or else words.
func commandLine(words []string) string {
	if len(words) > 1 && strings.Contains(words[0], " ") {
		return strconv.Quote(words[0]) + " " + strings.Join(words[1:], " ")
	}
	return strings.Join(words, " ")
}

// variables are all of the tree's CMake variables.
func (t *Tree) variables() map[string]string {
	c := t.Compiler
	variables := map[string]string{
		"CMAKE_MAKE_PROGRAM":             c.Ninja,
		"CMAKE_C_COMPILER":               strings.Join(c.CC, ";"),
		"CMAKE_CXX_COMPILER":             strings.Join(c.CXX, ";"),
		"CMAKE_RUNTIME_OUTPUT_DIRECTORY": t.outputDir(),
		"CMAKE_LIBRARY_OUTPUT_DIRECTORY": t.outputDir(),
		"CMAKE_ARCHIVE_OUTPUT_DIRECTORY": t.outputDir(),
		"CMAKE_EXPORT_COMPILE_COMMANDS":  "ON",
		"CMAKE_BUILD_WITH_INSTALL_RPATH": "ON",
		"CMAKE_INSTALL_RPATH":            map[string]string{"linux": "$ORIGIN", "darwin": "@loader_path"}[t.Platform.OS()],
		// A build that downloads is not described by its inputs.
		"FETCHCONTENT_FULLY_DISCONNECTED": "ON",
		// ggml would ask whichever git repository the cache happens to lie in.
		"GIT_EXE":           "OFF",
		"GGML_BUILD_COMMIT": cmp.Or(t.commit[:min(7, len(t.commit))], "unknown"),
	}
	if t.Naming.version == "" {
		variables["CMAKE_PLATFORM_NO_VERSIONED_SONAME"] = "ON"
	}
	if t.Module.Stub != nil {
		variables[t.Module.Stub.Option] = t.stubLinkPath()
	}
	maps.Copy(variables, t.Options)
	// The hook includes a user's own file.
	variables["CMAKE_PROJECT_INCLUDE"] = t.hookPath()
	if len(t.SDK.Dirs) > 0 {
		variables["CMAKE_PREFIX_PATH"] = strings.TrimSuffix(
			strings.Join(t.SDK.Dirs, ";")+";"+t.Options["CMAKE_PREFIX_PATH"], ";",
		)
	}
	cFlags := c.CFlags
	cxxFlags := c.CXXFlags
	linkFlags := c.LinkFlags
	if own := t.Module.Flags; own != nil {
		cFlags = own.Compile
		cxxFlags = own.Compile
		linkFlags = own.Link
	}
	for name, own := range map[string]string{
		"CMAKE_C_FLAGS": cFlags, "CMAKE_CXX_FLAGS": cxxFlags,
		"CMAKE_SHARED_LINKER_FLAGS": linkFlags, "CMAKE_MODULE_LINKER_FLAGS": linkFlags,
	} {
		// Flags from a recipe or a user add to the toolchain's.
		variables[name] = strings.TrimSpace(own + " " + t.Options[name])
	}
	for name, value := range variables {
		variables[name] = variableText(name, value)
	}
	return variables
}

func (t *Tree) configureCommand(run Run) []string {
	variables := t.variables()
	maps.Copy(variables, t.launcherVariables(run))
	command := []string{t.Compiler.CMake, "-S", t.sourceDir(), "-B", t.buildDir(), "-G", "Ninja"}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := variables[name]
		if strings.Contains(value, t.Dir) || filepath.IsAbs(value) {
			value = filepath.ToSlash(value)
		}
		command = append(command, "-D"+name+"="+value)
	}
	return command
}

func (t *Tree) ninjaCommand(parallel int, targets []string) []string {
	return append([]string{t.Compiler.Ninja, "-C", t.buildDir(), "-k", "0", "-j", strconv.Itoa(parallel)}, targets...)
}

// generatorTargets names CMake's phony for all that must exist before the module's first object is compiled.
func (t *Tree) generatorTargets() []string {
	return []string{"cmake_object_order_depends_target_ggml-" + t.Family}
}

// Script returns the commands that Build would run in this tree, in a POSIX shell's notation.
func (t *Tree) Script(run Run, targets []string) []string {
	if t.isGenerator {
		targets = t.generatorTargets()
	}
	env := []string{"env"}
	if t.Compiler.Locked() {
		env = append(env, "-i")
	}
	variables := t.withCUDAHost(t.env())
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	commands := [][]string{t.configureCommand(run), t.ninjaCommand(run.Budget.Steps(t.Needs.MemoryPerJob), targets)}
	if t.Module.Stub != nil {
		commands = slices.Insert(commands, 0, t.stubCommand())
	}
	lines := []string{
		"# " + t.Name,
		"cat > " + proc.Quote(t.hookPath()) + " <<'HOOK'\n" + strings.TrimSpace(t.hook()+t.launcherHook()) + "\nHOOK",
	}
	for _, command := range commands {
		lines = append(lines, proc.Quote(slices.Concat(env, command)...))
	}
	return lines
}
