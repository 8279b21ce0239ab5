package build

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The folders and files of a job's build tree.
func (j *job) sourceDir() string { return filepath.Join(j.dir, "ggml") }
func (j *job) buildDir() string  { return filepath.Join(j.dir, "build") }
func (j *job) outputDir() string { return filepath.Join(j.dir, "build", "bin") }
func (j *job) hookPath() string  { return filepath.Join(j.dir, "hook.cmake") }
func (j *job) logPath() string   { return filepath.Join(j.dir, "build.log") }

// corePath is a copy of the library that the core is linked by. Its path stays put when the core is built again.
func (j *job) corePath() string {
	return filepath.Join(j.dir, "link", linkName(j.compiler, "ggml-base"))
}

// env is what the job adds to the environment.
func (j *job) env() map[string]string {
	// Sub-builds that ggml starts learn the compiler only from here.
	env := map[string]string{"CC": commandLine(j.compiler.CC), "CXX": commandLine(j.compiler.CXX)}
	maps.Copy(env, j.compiler.Env)
	maps.Copy(env, j.module.Env)
	return env
}

// commandLine joins a command as CMake reads CC: a whole path, or else words.
func commandLine(words []string) string {
	if len(words) > 1 && strings.Contains(words[0], " ") {
		return strconv.Quote(words[0]) + " " + strings.Join(words[1:], " ")
	}
	return strings.Join(words, " ")
}

// variables are all of the job's CMake variables.
func (j *job) variables() map[string]string {
	c := j.compiler
	variables := map[string]string{
		"CMAKE_MAKE_PROGRAM":             c.Ninja,
		"CMAKE_C_COMPILER":               strings.Join(c.CC, ";"),
		"CMAKE_CXX_COMPILER":             strings.Join(c.CXX, ";"),
		"CMAKE_PROJECT_INCLUDE":          j.hookPath(),
		"CMAKE_RUNTIME_OUTPUT_DIRECTORY": j.outputDir(),
		"CMAKE_LIBRARY_OUTPUT_DIRECTORY": j.outputDir(),
		"CMAKE_ARCHIVE_OUTPUT_DIRECTORY": j.outputDir(),
		"CMAKE_EXPORT_COMPILE_COMMANDS":  "ON",
		"CMAKE_BUILD_WITH_INSTALL_RPATH": "ON",
		"CMAKE_INSTALL_RPATH":            map[string]string{"linux": "$ORIGIN", "darwin": "@loader_path"}[j.platform.OS()],
		// A build that downloads is not described by its inputs.
		"FETCHCONTENT_FULLY_DISCONNECTED": "ON",
		// ggml would ask whichever git repository the cache happens to lie in.
		"GIT_EXE":           "OFF",
		"GGML_BUILD_COMMIT": cmp.Or(j.commit[:min(7, len(j.commit))], "unknown"),
	}
	if len(j.sdk.Dirs) > 0 {
		variables["CMAKE_PREFIX_PATH"] = strings.Join(j.sdk.Dirs, ";")
	}
	if j.naming.version == "" {
		variables["CMAKE_PLATFORM_NO_VERSIONED_SONAME"] = "ON"
	}
	if j.module.Stub != nil {
		variables[j.module.Stub.Option] = j.stubLinkPath()
	}
	maps.Copy(variables, j.options)
	cFlags, cxxFlags, linkFlags := c.CFlags, c.CXXFlags, c.LinkFlags
	if own := j.module.Flags; own != nil {
		cFlags, cxxFlags, linkFlags = own.Compile, own.Compile, own.Link
	}
	for name, own := range map[string]string{
		"CMAKE_C_FLAGS": cFlags, "CMAKE_CXX_FLAGS": cxxFlags,
		"CMAKE_SHARED_LINKER_FLAGS": linkFlags, "CMAKE_MODULE_LINKER_FLAGS": linkFlags,
	} {
		// Flags from a recipe or a user add to the toolchain's.
		variables[name] = strings.TrimSpace(own + " " + j.options[name])
	}
	return variables
}

func (j *job) configureCommand(extra map[string]string) []string {
	variables := j.variables()
	maps.Copy(variables, extra)
	command := []string{j.compiler.CMake, "-S", j.sourceDir(), "-B", j.buildDir(), "-G", "Ninja"}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := variables[name]
		if strings.Contains(value, j.dir) || filepath.IsAbs(value) {
			value = filepath.ToSlash(value)
		}
		command = append(command, "-D"+name+"="+value)
	}
	return command
}

func (j *job) ninjaCommand(parallel int, targets []string) []string {
	return append([]string{j.compiler.Ninja, "-C", j.buildDir(), "-k", "0", "-j", strconv.Itoa(parallel)}, targets...)
}

// generatorTargets names CMake's phony for all that must exist before the module's first object is compiled.
func (j *job) generatorTargets() []string {
	return []string{"cmake_object_order_depends_target_ggml-" + j.family}
}

func targetsOf(units []*unit) []string {
	var targets []string
	for _, u := range units {
		targets = append(targets, u.targets...)
	}
	return targets
}
