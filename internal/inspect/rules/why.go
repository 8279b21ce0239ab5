package rules

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Why tells what keeps a library from loading on this machine, with this process's environment. Nothing of it is run.
func Why(ctx context.Context, library string, platform matrix.Platform, cpuFeatures []string) (*Report, error) {
	files := newContents(inventory.Machine(), nil, nil)
	host := &assumedHost{files: files, onThisMachine: true}
	s := subject{files, host, newSimulation(files, host, nil)}
	out := &findings{}
	root, err := locate(files.tree, out, machineProcess(files.tree, platform), library)
	if err != nil {
		return nil, Unreadable(err)
	}
	if root != nil && checkFits(s, out, root, platform) {
		// The search has only found the file. What ggml loads before it must come first, so the process is a new one.
		s.loaded.load(machineProcess(files.tree, platform), root)
		for _, check := range machineChecks {
			check(s, out)
		}
		checkMachine(s, out, cpuFeatures)
		loaded := group(s, root.Path, string(platform), s.loaded.all)
		loaded.Requires = nil
		out.report.Groups = []Group{loaded}
	}
	out.report.tidy()
	return &out.report, ctx.Err()
}

func machineProcess(tree *inventory.Tree, platform matrix.Platform) *resolve.Process {
	list := func(variable string) []string { return filepath.SplitList(filepath.ToSlash(os.Getenv(variable))) }
	process := &resolve.Process{System: needs.SystemOf(platform), Arch: platform.Arch(), Files: tree, Rooted: true}
	switch process.System {
	case systems.Windows:
		windows := filepath.ToSlash(os.Getenv("SystemRoot"))
		process.Fallback = append([]string{windows + "/System32", windows}, list("PATH")...)
		// API sets are no files, and the system's own DLLs delay-load others that few editions have.
		process.Host = func(name string) bool { return systems.InBaseline(systems.Windows, name) }
		process.HostFirst = true
	case systems.Darwin:
		process.LibraryPath = list("DYLD_LIBRARY_PATH")
		process.Fallback = list("DYLD_FALLBACK_LIBRARY_PATH")
		// The system's libraries lie in dyld's cache, not on disk.
		process.Host = func(name string) bool { return systems.InBaseline(systems.Darwin, name) }
	case systems.Android:
		process.LibraryPath = list("LD_LIBRARY_PATH")
		process.Fallback = []string{"/vendor/lib64"}
		process.Host = func(name string) bool { return systems.InBaseline(systems.Android, name) }
	default:
		process.LibraryPath = list("LD_LIBRARY_PATH")
		process.Cache = func(name string) []string { return base.SystemLibraryPaths(name, platform.Musl()) }
		process.Host = func(name string) bool { return platform.Musl() && systems.InBaseline(systems.Musl, name) }
	}
	return process
}

// locate returns the file that the user means, or nil after a finding that says why there is none to load.
func locate(tree *inventory.Tree, out *findings, process *resolve.Process, library string) (*inventory.File, error) {
	info, err := os.Lstat(library)
	switch {
	case err != nil && library == filepath.Base(library):
		need := process.Open(library, nil)
		switch {
		case need.Library != nil:
			return tree.At(need.Library.Binary.Path), nil
		case need.Host:
			out.note("%s is part of the system", library)
		case len(need.Refused) > 0:
			out.flag(RuleMissingLibrary, need.Refused[0].Path, library,
				"%s is there, but cannot be loaded: %v.", need.Refused[0].Path, need.Refused[0].Err)
		default:
			out.flag(RuleMissingLibrary, "", library,
				"%s is not on this machine's search path.%s%s", library, searched(need), whereToGet(library))
		}
		return nil, nil
	case err != nil:
		return nil, fault.Inputf("cannot read %s: %w", library, errors.Unwrap(err))
	case info.IsDir():
		return nil, fault.Inputf("%s is a folder; name one library in it, or use `ggmlpack audit`", library)
	}
	name, err := filepath.Abs(library)
	if err != nil {
		return nil, err
	}
	ignoreCase := process.System == systems.Windows || process.System == systems.Darwin
	file, err := tree.Find(filepath.ToSlash(name), ignoreCase)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		out.flag(RuleBrokenLink, name, filepath.Base(name),
			"%s is a link that leads to no file. Install the library again.", name)
	case file.Binary != nil && file.Binary.File.Kind == binfile.Program:
		// A program's $ORIGIN is where it really lies.
		target, _ := filepath.EvalSymlinks(name)
		return tree.Find(filepath.ToSlash(target), false)
	case file.Binary != nil:
		return file, nil
	case file.Unchecked != "":
		out.flag(RuleUnloadableFile, name, "format", "%s cannot be loaded here: it is %s.", name, file.Unchecked)
	case file.Err == nil:
		return nil, fault.Inputf("%s is not a library or a program", library)
	default:
		checkReadable(out, file)
	}
	return nil, nil
}

func checkFits(s subject, out *findings, root *inventory.File, platform matrix.Platform) bool {
	binary := root.Binary.File
	system := needs.SystemOf(platform)
	switch builtFor := needs.BuiltFor(binary); {
	case binary.Format != resolve.FormatOf(system) || binary.For(platform.Arch()) == nil:
		out.flag(RuleMixedArchitecture, root.Path, binary.Arch,
			"%s is built for %s, and this machine is %s. Get the build for this machine.",
			root.Path, platformName(s.files.systemOf(root), binary), platform)
	case builtFor != "" && builtFor != system:
		out.flag(RuleMixedLibc, root.Path, string(builtFor),
			"%s is built against %s, and this machine has %s. Get the build for %s.",
			root.Path, builtFor, system, platform)
	default:
		return true
	}
	return false
}

func checkMachine(s subject, out *findings, cpuFeatures []string) {
	for _, l := range s.loaded.all {
		code := l.file.Code[l.File.Arch]
		// Extensions that are part of no level cannot be asked of the machine.
		lacking := slices.DeleteFunc(code.Needed(slices.Concat(cpuFeatures, givenFeatures(l))), func(feature string) bool {
			return strings.HasPrefix(feature, "avxvnniint")
		})
		if len(lacking) > 0 {
			out.flag(RuleCPULevel, l.file.Path, lacking[0],
				"%s holds %s code, which this CPU or its system does not run. Use a lower CPU level; "+
					"`ggmlpack pick` chooses one.",
				l.file.Path, strings.Join(lacking, ", "))
		}
		if slices.ContainsFunc(statedFeatures(l.File), func(feature string) bool {
			return !slices.Contains(cpuFeatures, feature)
		}) {
			out.refuse(l, "isa-level",
				"it is marked as needing x86-64-v%d, which this CPU is not. Get a build for an older CPU", l.File.X86Level)
		}
		if fsutil.NoExec(l.file.Path) {
			finding := out.flag(RuleUnreadableFile, l.file.Path, l.file.Name(),
				"%s lies on a file system that is mounted noexec, from which no code can be loaded. Move it.", l.file.Path)
			finding.Cause = "noexec"
		}
		if l.file.Stub || isStubFolder(l.file.Folder()) {
			out.flag(RuleForbiddenFile, l.file.Path, l.file.Name(),
				"%s is an SDK's stub, which fails every call. Take %s off the search path.", l.file.Path, l.file.Folder())
		}
	}
}

// checkShadows tells of a library that is loaded from elsewhere though the importer has its own beside it.
func checkShadows(s subject, out *findings) {
	for _, l := range s.loaded.all {
		for _, need := range l.Needs {
			beside := path.Join(path.Dir(l.Path), path.Base(need.Name))
			if need.Library == nil || l.Parent != nil && path.Dir(l.Path) != path.Dir(l.First().Path) {
				continue
			}
			own, err := os.Stat(beside)
			if used, _ := os.Stat(need.Library.Path); err == nil && !os.SameFile(own, used) {
				finding := out.flag(RuleSearchPath, l.file.Path, need.Name,
					"%s gets %s, not the %s beside it. "+
						"Check the library path in the environment, and the file's own search path.",
					l.file.Path, need.Library.Path, path.Base(need.Name))
				finding.Severity = Warning
			}
		}
	}
}

func searched(need resolve.Need) string {
	if len(need.Searched) == 0 {
		return ""
	}
	return fmt.Sprintf(" The loader searches %s.", strings.Join(need.Searched, ", "))
}
