package toolchains

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// AddOpenMP gives a compiler for macOS the locked OpenMP, since neither zig nor Xcode has one. It installs nothing.
func (l *Lock) AddOpenMP(cache string, c *Compiler) error {
	set, err := l.Set(cache, "openmp-"+string(c.Platform))
	if err != nil {
		return err
	}
	lib := filepath.Join(set.Prefix(), "lib")
	c.ExtraSets = append(c.ExtraSets, set)
	c.RuntimeDirs = append(c.RuntimeDirs, lib)
	c.Options["GGML_OPENMP"] = "ON"
	c.Options["OpenMP_omp_LIBRARY"] = filepath.Join(lib, "libomp.dylib")
	for _, language := range []string{"OpenMP_C", "OpenMP_CXX"} {
		// Xcode's driver refuses a plain -fopenmp, though the compiler behind it does not.
		maps.Copy(c.Options, map[string]string{
			language + "_FLAGS":       "-Xclang -fopenmp",
			language + "_LIB_NAMES":   "omp",
			language + "_INCLUDE_DIR": filepath.Join(set.Prefix(), "include"),
		})
	}
	return nil
}

// AddCMake gives the locked CMake and Ninja to a compiler that [System] found without them. It installs nothing.
func (l *Lock) AddCMake(cache string, c *Compiler) error {
	set, err := l.Set(cache, "cmake")
	if err != nil {
		return err
	}
	c.ExtraSets = append(c.ExtraSets, set)
	c.Components = append(c.Components, set.Components()...)
	c.CMake = set.Program("cmake")
	c.Ninja = set.Program("ninja")
	if len(c.searchPath) == 0 {
		c.searchPath = filepath.SplitList(os.Getenv("PATH"))
	}
	// Sub-builds that ggml starts look for Ninja themselves.
	c.searchPath = slices.Insert(c.searchPath, 0, filepath.Dir(c.Ninja))
	return set.Installable()
}
