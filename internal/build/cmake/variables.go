package cmake

import (
	"cmp"
	"maps"
	"strconv"
	"strings"
)

// makeEnv returns what the tree adds to the environment.
func (d *draft) makeEnv() map[string]string {
	// Sub-builds that ggml starts learn the compiler only from here.
	env := map[string]string{"CC": commandLine(d.Compiler.CC), "CXX": commandLine(d.Compiler.CXX)}
	maps.Copy(env, d.Compiler.Env)
	maps.Copy(env, d.Module.Env)
	return env
}

// commandLine joins a command as CMake reads CC: a whole path, or else words.
func commandLine(words []string) string {
	if len(words) > 1 && strings.Contains(words[0], " ") {
		return strconv.Quote(words[0]) + " " + strings.Join(words[1:], " ")
	}
	return strings.Join(words, " ")
}

// makeVariables returns all of the tree's CMake variables.
func (d *draft) makeVariables() map[string]string {
	c := d.Compiler
	variables := map[string]string{
		"CMAKE_MAKE_PROGRAM":             c.Ninja,
		"CMAKE_C_COMPILER":               strings.Join(c.CC, ";"),
		"CMAKE_CXX_COMPILER":             strings.Join(c.CXX, ";"),
		"CMAKE_RUNTIME_OUTPUT_DIRECTORY": d.Folder.Output(),
		"CMAKE_LIBRARY_OUTPUT_DIRECTORY": d.Folder.Output(),
		"CMAKE_ARCHIVE_OUTPUT_DIRECTORY": d.Folder.Output(),
		"CMAKE_EXPORT_COMPILE_COMMANDS":  "ON",
		"CMAKE_BUILD_WITH_INSTALL_RPATH": "ON",
		"CMAKE_INSTALL_RPATH":            map[string]string{"linux": "$ORIGIN", "darwin": "@loader_path"}[d.Platform.OS()],
		// A build that downloads is not described by its inputs.
		"FETCHCONTENT_FULLY_DISCONNECTED": "ON",
		// ggml would ask whichever git repository the cache happens to lie in.
		"GIT_EXE":           "OFF",
		"GGML_BUILD_COMMIT": cmp.Or(d.commit[:min(7, len(d.commit))], "unknown"),
	}
	if d.Naming.version == "" {
		variables["CMAKE_PLATFORM_NO_VERSIONED_SONAME"] = "ON"
	}
	if d.stub != nil {
		variables[d.stub.Option] = d.stub.linkPath()
	}
	maps.Copy(variables, d.Options)
	// The hook includes a user's own file.
	variables["CMAKE_PROJECT_INCLUDE"] = d.Folder.hook()
	if len(d.SDK.Dirs) > 0 {
		variables["CMAKE_PREFIX_PATH"] = strings.TrimSuffix(
			strings.Join(d.SDK.Dirs, ";")+";"+d.Options["CMAKE_PREFIX_PATH"], ";",
		)
	}
	cFlags := c.CFlags
	cxxFlags := c.CXXFlags
	linkFlags := c.LinkFlags
	if own := d.Module.Flags; own != nil {
		cFlags = own.Compile
		cxxFlags = own.Compile
		linkFlags = own.Link
	}
	for name, own := range map[string]string{
		"CMAKE_C_FLAGS": cFlags, "CMAKE_CXX_FLAGS": cxxFlags,
		"CMAKE_SHARED_LINKER_FLAGS": linkFlags, "CMAKE_MODULE_LINKER_FLAGS": linkFlags,
	} {
		// Flags from a recipe or a user add to the toolchain's.
		variables[name] = strings.TrimSpace(own + " " + d.Options[name])
	}
	for name, value := range variables {
		variables[name] = variableText(name, value)
	}
	return variables
}
