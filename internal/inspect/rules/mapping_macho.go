package rules

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// checkDyld follows dyld, which holds a file to the rules of the SDK that it was built with.
func checkDyld(s subject, out *findings, l loadedLibrary) {
	file := l.File
	since := func(sdk string) bool { return file.OS == "darwin" && base.CompareVersions(file.SDK, sdk) >= 0 }
	checkAppleSignature(out, l)
	if l.Parent != nil && !l.OpenedLater && (file.Bundle || file.Executable) {
		out.refuse(l, "bundle", "%s imports it, but it is a bundle or a program. Link it with -dynamiclib", l.Parent.Path)
	}
	if l.Parent != nil && file.OS != "" && l.Parent.File.OS != "" && file.OS != l.Parent.File.OS {
		out.refuse(l, "platform",
			"it is built for %s, and %s, which imports it, for %s",
			platformName(l.process.System, file), l.Parent.Path, platformName(l.process.System, l.Parent.File))
	}
	for _, segment := range file.Segments {
		if file.Arch == "arm64" && (segment.Address|segment.Offset)%(16<<10) != 0 {
			out.flag(RulePageSize, l.file.Path, l.file.Name(),
				"%s has a segment, %s, that is not aligned to the 16 KB pages of Apple silicon. Link it without -segalign.",
				l.file.Path, segment.Name)
		}
		if segment.Name == "__TEXT" && (segment.Write || !segment.Execute) && since("10.15") {
			out.refuse(l, "writable-code", "its __TEXT segment is not just readable and executable. Link it without -segprot")
		}
	}
	// Earlier releases of macOS let these pass, and not every one since has refused them.
	for _, fault := range []struct {
		found           bool
		name, sdk, text string
	}{
		{len(distinct(file.RPath)) < len(file.RPath), "duplicate-rpath", "26",
			"it has the same LC_RPATH twice. Remove one with install_name_tool -delete_rpath"},
		{len(distinct(file.ImportNames())) < len(file.Imports) && since("26"), "duplicate-import", "26",
			"it imports the same library twice. Link it again"},
		{file.NoUUID && since("12"), "uuid", "26",
			"it has no LC_UUID. Link it without -no_uuid"},
		{len(file.Imports) == 0 && since("15.4"), "no-imports", "15.4",
			"it imports no library. Link it with libSystem"},
		{file.UnprotectedConstants && since("15.4"), "data-const", "15.4",
			"its __DATA_CONST segment is not marked read-only. Link it with a newer linker"},
	} {
		if !fault.found {
			continue
		}
		if since(fault.sdk) {
			finding := out.refuse(l, fault.name, "%s", fault.text)
			finding.warnIf(s.files.inRelease(l.file))
		} else {
			finding := out.flag(RuleUnloadableFile, l.file.Path, fault.name,
				"Newer releases of macOS may refuse %s: %s.", l.file.Path, fault.text)
			finding.Severity = Warning
		}
	}
}

func checkAppleSignature(out *findings, l loadedLibrary) {
	const remedy = "Sign it after its last change: codesign --force --sign - FILE."
	// An app for iOS is signed as a whole when it is built, and Intel Macs run code without a signature.
	enforced := l.File.Arch == "arm64" && l.File.OS != "ios"
	switch {
	case slices.Contains(l.file.StaleSignatures, l.File.Arch):
		finding := out.flag(RuleCodeSignature, l.file.Path, l.file.Name(),
			"%s was changed after it was signed. Apple silicon and hardened programs kill a process that loads it. %s",
			l.file.Path, remedy)
		finding.Cause = "stale"
		finding.warnIf(!enforced)
	case l.File.Signature == binfile.Section{} && enforced:
		finding := out.flag(RuleCodeSignature, l.file.Path, l.file.Name(),
			"%s has no signature, and Apple silicon loads no code without one. %s", l.file.Path, remedy)
		finding.Cause = "absent"
	}
}
