package rules

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

func checkUnreadable(s subject, out *findings) {
	for _, file := range s.files.own {
		checkReadable(out, file)
	}
}

func checkReadable(out *findings, file *inventory.File) {
	role := out.listings[file.Path].file.Role
	switch target := flattenedLink(file); {
	case target != "":
		finding := out.flag(RuleFlattenedLink, file.Path, file.Name(),
			"%s is a text file that holds the name %s: a link that an archive or a checkout turned into text. "+
				"Ship a regular file under each name that is imported.",
			file.Path, target)
		finding.Cause = RuleFlattenedLink
	case file.Err != nil:
		finding := out.flag(RuleUnreadableFile, file.Path, file.Name(),
			"%s cannot be read: %v. Fetch or build it again.", file.Path, file.Err)
		finding.Cause = file.Path
	case file.Binary == nil && file.Link == "" && (role == bundles.RoleLibrary || role == bundles.RoleModule):
		finding := out.flag(RuleUnreadableFile, file.Path, file.Name(),
			"%s is listed as a %s, but no system can load it. Build it again.", file.Path, role)
		finding.Cause = file.Path
	}
}

// flattenedLink returns the target of a link that has become a file, or "".
func flattenedLink(file *inventory.File) string {
	text := strings.TrimSpace(file.Text)
	// SMB shares and Cygwin keep links in files of these forms.
	if lines := strings.Split(text, "\n"); lines[0] == "XSym" && len(lines) > 3 {
		text = lines[3]
	}
	text = strings.TrimRight(strings.TrimPrefix(text, "!<symlink>"), "\x00")
	if errors.Is(file.Err, binfile.ErrNotBinary) && inventory.NamedLikeLibrary(text) && printable(text) == text {
		return text
	}
	return ""
}

func checkLinks(s subject, out *findings) {
	for _, file := range s.files.own {
		if file.Link == "" {
			continue
		}
		target, err := s.files.tree.Follow(file.Path, false)
		var why string
		switch {
		case errors.Is(err, inventory.ErrLinkLoop):
			why = "and so into a loop of links"
		case err != nil:
			why = "which is outside the bundle"
		case s.files.tree.At(target) == nil && !s.files.tree.HasFolder(target):
			why = "which is not there"
		default:
			continue
		}
		// A package manager's links often lead into the packages that it depends on.
		if p := s.files.packageOf(file); p.Managed && len(p.Depends) > 0 && err == nil {
			out.leftToDependencies = append(out.leftToDependencies, "the target of "+file.Name())
			continue
		}
		finding := out.flag(RuleBrokenLink, file.Path, file.Link,
			"%s is a link to %s, %s. Ship the file itself.", file.Path, file.Link, why)
		finding.warnIf(!inventory.NamedLikeLibrary(file.Path) && err == nil)
	}
}

func checkCollisions(s subject, out *findings) {
	caseBlind := slices.ContainsFunc(s.files.binaries, func(f *inventory.File) bool {
		return f.Binary.File.Format != binfile.ELF
	})
	seen := map[string]*inventory.File{}
	for _, file := range s.files.own {
		other, ok := seen[strings.ToLower(file.Path)]
		if !ok {
			seen[strings.ToLower(file.Path)] = file
			continue
		}
		finding := out.flag(RuleNameCollision, file.Path, other.Path,
			"%s and %s differ only in letter case, so one replaces the other on Windows and macOS. Keep one.",
			file.Path, other.Path)
		finding.warnIf(!caseBlind && !inventory.NamedLikeLibrary(file.Path))
	}
}

func isStubFolder(folder string) bool { return path.Base(folder) == "stubs" }

func checkForbidden(s subject, out *findings) {
	for _, file := range s.files.binaries {
		if why, mild := s.files.forbidden(file); why != "" && file.Binary.File.Kind == binfile.Library {
			finding := out.flag(RuleForbiddenFile, file.Path, file.Name(), "%s must not be shipped: %s.", file.Path, why)
			finding.warnIf(mild || s.files.packageOf(file).Managed)
		}
	}
}

func (c *contents) forbidden(file *inventory.File) (why string, mild bool) {
	system := c.systemOf(file)
	if file.Stub || isStubFolder(file.Folder()) {
		return "it is an SDK's stub, which is only for linking and fails every call", false
	}
	name := inventory.KnownName(file.Name(), file.Binary.File)
	driver, isDriver := vendors.DriverOf(name)
	switch {
	case isDriver && driver.Loader:
		return "it hides the host's own, which knows where that host's drivers are. Leave it to " + driver.From, false
	case isDriver && driver.Portable:
		return "an older one breaks the host's Vulkan and OpenGL drivers in the same process. " +
			"Leave it to " + driver.From, true
	case isDriver:
		return "it is part of " + driver.From + ", and works only with the kernel module of the same version. " +
			"Leave it to the host", false
	case systems.IsLibc(system, name):
		return "it is part of the system's C library, which works only with the host's own loader. " +
			"Build against an older system instead", false
	case system == systems.Glibc && name == systems.Libstdcxx:
		return "it loses to a libstdc++ that is already loaded, and where it wins it breaks GPU drivers that need " +
			"a newer one. Link with -static-libstdc++", false
	case system == systems.Glibc && name == "libgcc_s.so.1":
		return "every host has one, and an older one breaks the host's libraries", true
	}
	return vendors.NotRedistributable(name), false
}

func checkLicenses(s subject, out *findings) {
	var texts []string
	for _, file := range s.files.own {
		if file.Binary == nil && file.Size > 0 &&
			(licenses.Named(file.Path) || s.files.listings[file.Path].file.Role == bundles.RoleLicense) {
			texts = append(texts, strings.ToLower(file.Path+"\n"+file.Text))
		}
	}
	for _, file := range s.files.binaries {
		p, _ := vendors.PackageOf(file.Name())
		listed, ours := s.files.listings[file.Path]
		covered := len(p.Licensor) == 0 || slices.ContainsFunc(p.Licensor, func(word string) bool {
			return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, word) })
		})
		// A runtime part holds nothing of ours, so any licence in it is the vendor's.
		covered = covered || listed.part.Kind.IsVendors() &&
			slices.ContainsFunc(listed.part.Files, func(f bundles.File) bool { return f.Role == bundles.RoleLicense })
		if !covered && !s.files.tree.Partial() && !s.files.packageOf(file).AtRoot {
			finding := out.flag(RuleMissingLicense, file.Path, p.Name,
				"%s is part of %s, but no licence text for that comes with it. Add the one from its package.",
				file.Path, p.Name)
			finding.warnIf(!ours)
		}
	}
}
