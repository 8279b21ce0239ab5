package rules

import (
	"os"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// checkPageSize compares a file's alignment with the largest pages of its hosts.
func checkPageSize(s subject, out *findings, l loadedLibrary) {
	const smallest = 4 << 10
	align := uint64(1 << 30)
	for _, segment := range l.File.Segments {
		// glibc before 2.35 holds a segment to its own alignment, and every loader holds it to the page size.
		shift := segment.Address - segment.Offset
		if shift%smallest != 0 ||
			l.process.System == systems.Glibc && !s.host.onThisMachine && shift%max(segment.Align, 1) != 0 {
			finding := out.refuse(l, "alignment",
				"a segment's address and its place in the file are not aligned alike. "+
					"Strip a file before patchelf changes it, never after")
			finding.warnIf(shift%smallest == 0 && s.files.inRelease(l.file))
			return
		}
		align = min(align, max(segment.Align, smallest))
	}
	pages := uint64(smallest)
	hosts := ""
	switch {
	case s.host.onThisMachine:
		pages = uint64(os.Getpagesize())
		hosts = "this machine"
	case l.process.System == systems.Android && slices.Contains([]string{"arm64", "amd64"}, l.File.Arch):
		pages = 16 << 10
		hosts = "newer Android devices. Google Play refuses it too"
	case l.File.Arch == "arm64":
		pages = 64 << 10
		hosts = "some Arm servers"
	}
	if align < pages {
		finding := out.flag(RulePageSize, l.file.Path, l.file.Name(),
			"%s is aligned to %d KB, and so does not load with the %d KB pages of %s. Link with -Wl,-z,max-page-size=%d.",
			l.file.Path, align>>10, pages>>10, hosts, pages)
		finding.Cause = hosts
		finding.warnIf(!s.host.onThisMachine && (l.process.System != systems.Android || s.files.inRelease(l.file)))
	}
}

func checkGlibc(s subject, out *findings, l loadedLibrary) {
	file := l.File
	checkStack(s, out, l)
	if file.Executable && (l.Parent != nil || inventory.NamedLikeLibrary(l.file.Path)) {
		out.refuse(l, "program", "it is a program, not a library. Link it with -shared")
	}
	if file.NoDlopen && !l.AtStart {
		out.refuse(l, "nodlopen", "it is marked so that it cannot be opened at run time. Link it without -z nodlopen")
	}
	if file.InitialExec && file.ThreadData > binfile.SpareThreadData && !l.AtStart {
		finding := out.refuse(l, "static-tls",
			"it needs %d bytes of static thread-local storage, and %d are spare once a program runs. "+
				"Compile it without -ftls-model=initial-exec",
			file.ThreadData, binfile.SpareThreadData)
		finding.warnIf(s.files.inRelease(l.file))
	}
	libc := slices.IndexFunc(file.Imports, func(imported binfile.Import) bool { return imported.Name == "libc.so.6" })
	if file.PackedRelocations && libc >= 0 && len(file.Imports[libc].Versions) > 0 &&
		!slices.Contains(file.Imports[libc].Versions, "GLIBC_ABI_DT_RELR") {
		out.refuse(l, "packed-relocations",
			"it has packed relocations, but does not ask for GLIBC_ABI_DT_RELR. "+
				"Link it with -z pack-relative-relocs, or without packing")
	}
}

func checkStack(s subject, out *findings, l loadedLibrary) {
	// On these CPUs a file that says nothing gets an executable stack.
	silent := l.File.NoStackSegment && slices.Contains([]string{"amd64", "386", "arm"}, l.File.Arch)
	if !l.File.ExecutableStack && !silent || l.File.Kind == binfile.Program {
		return
	}
	refused := !l.AtStart && !s.files.inRelease(l.file) &&
		(!s.host.onThisMachine || base.CompareVersions(s.host.glibc(), "2.41") >= 0)
	finding := out.flag(RuleExecutableStack, l.file.Path, l.file.Name(),
		"%s asks for an executable stack, so glibc 2.41 and later refuse to open it at run time. "+
			"Link with -Wl,-z,noexecstack, or run patchelf --clear-execstack.",
		l.file.Path)
	finding.Cause = RuleExecutableStack
	finding.warnIf(!refused)
}

func checkMusl(out *findings, l loadedLibrary) {
	if l.File.IndirectFunctions {
		out.refuse(l, "ifunc", "it has indirect functions. Build it without the ifunc and target_clones attributes")
	}
	if l.File.InitialExec && !l.AtStart {
		out.refuse(l, "static-tls",
			"it needs static thread-local storage, which only a library that the program imports can have. "+
				"Compile it without -ftls-model=initial-exec")
	}
}

func checkBionic(s subject, out *findings, l loadedLibrary) {
	file := l.File
	if file.TextRelocations {
		out.refuse(l, "text-relocations", "it has text relocations. Compile all of it with -fPIC")
	}
	if slices.ContainsFunc(file.Segments, func(s binfile.Segment) bool { return s.Write && s.Execute }) {
		out.refuse(l, "writable-code",
			"it has a segment that is both writable and executable. "+
				"Link it without -N, and keep code out of writable sections")
	}
	if file.NoSectionTable && file.Kind == binfile.Library {
		out.refuse(l, "section-table", "it has no section table. Strip it with the NDK's own llvm-strip")
	}
	if file.InitialExec && !l.AtStart {
		out.refuse(l, "static-tls",
			"it needs static thread-local storage, which only a library that the program imports can have. "+
				"Compile it without -ftls-model=initial-exec")
	}
	// These need a newer loader than the file's own note may say.
	limit, by := s.host.limit(l, bundles.RequireAndroidAPI)
	for _, need := range []struct {
		used        bool
		level, what string
	}{{file.ThreadData > 0, "29", "ELF thread-local storage"}, {file.PackedRelocations, "30", "packed relocations"}} {
		if need.used && !s.host.onThisMachine && base.CompareVersions(need.level, limit) > 0 &&
			base.CompareVersions(need.level, file.MinOS) > 0 {
			out.flag(RuleAndroidFloor, l.file.Path, need.level,
				"%s needs Android API level %s (for %s), but %s %s. Build it with the NDK for that level.",
				l.file.Path, need.level, need.what, by, limit)
		}
	}
}
