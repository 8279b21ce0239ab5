package toolchains

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// studioVariable names the Visual Studio to use, by its year or its folder.
const studioVariable = "GGMLPACK_VISUAL_STUDIO"

// studioVersions are vswhere's ranges for each year.
var studioVersions = map[string]string{"2019": "[16,17)", "2022": "[17,18)", "2026": "[18,19)"}

// toolset is one release of MSVC. A Visual Studio has a default one, and may hold older ones beside it.
type toolset struct {
	studio, version string
	isDefault       bool
}

// findToolset returns the toolset that the most SDKs accept.
// Of those it prefers the newest Visual Studio, and its default.
func findToolset(ctx context.Context, component string, limits []MSVCLimit) (best toolset, err error) {
	studios, err := findStudios(ctx, component)
	most := -1
	for _, studio := range studios {
		for _, next := range toolsetsOf(studio) {
			accepting := slices.DeleteFunc(
				slices.Clone(limits),
				func(limit MSVCLimit) bool { return limit.refuses(next.version) },
			)
			if len(accepting) > most {
				best = next
				most = len(accepting)
			}
		}
	}
	return best, err
}

// findStudios lists the folders of those that have a component, newest first.
func findStudios(ctx context.Context, component string) (studios []string, err error) {
	args := []string{"-sort", "-products", "*", "-requires", component, "-property", "installationPath", "-utf8"}
	named := os.Getenv(studioVariable)
	which := "Visual Studio"
	switch {
	case studioVersions[named] != "":
		args = append(args, "-version", studioVersions[named])
		which = fmt.Sprintf("Visual Studio %s (from %s)", named, studioVariable)
	case named != "" && fsutil.Exists(filepath.Join(scriptsOf(named), "vcvarsall.bat")):
		return []string{named}, nil
	case named != "":
		return nil, fmt.Errorf(
			`%s is %s, which is no Visual Studio; set it to 2019, 2022, 2026 or the folder that holds VC\Auxiliary`,
			studioVariable, named,
		)
	}
	vswhere := filepath.Join(os.Getenv("ProgramFiles(x86)"), "Microsoft Visual Studio", "Installer", "vswhere.exe")
	output, err := proc.Output(ctx, proc.Command(ctx, vswhere, args...))
	studios = strings.FieldsFunc(string(output), func(r rune) bool { return r == '\r' || r == '\n' })
	if err != nil || len(studios) == 0 {
		return nil, fmt.Errorf("no %s with C++ was found; install its Build Tools with the component %s", which, component)
	}
	return studios, nil
}

func scriptsOf(studio string) string { return filepath.Join(studio, "VC", "Auxiliary", "Build") }

// toolsetsOf lists the default toolset, and then the others from the newest down.
func toolsetsOf(studio string) []toolset {
	text, _ := os.ReadFile(filepath.Join(scriptsOf(studio), "Microsoft.VCToolsVersion.default.txt"))
	toolsets := []toolset{{studio, strings.TrimSpace(string(text)), true}}
	// An update can leave an old toolset's folder behind, without its headers.
	headers, _ := filepath.Glob(
		filepath.Join(EscapeGlob(studio), "VC", "Tools", "MSVC", "14.*", "include", "vcruntime.h"),
	)
	for _, header := range slices.Backward(headers) {
		toolsets = append(toolsets, toolset{studio: studio, version: filepath.Base(filepath.Dir(filepath.Dir(header)))})
	}
	return toolsets
}

// MSVCLimit is the first toolset that an SDK refuses, such as "14.50". An SDK that refuses none has "".
type MSVCLimit string

func (l MSVCLimit) refuses(version string) bool {
	return l != "" && base.CompareVersions(version, string(l)) >= 0
}

// upperBound is a header's test of _MSC_VER, whose 1950 is the toolset 14.50.
var upperBound = regexp.MustCompile(`_MSC_VER\s*<\s*\d+\s*\|\|\s*_MSC_VER\s*>(=?)\s*19(\d\d)\b`)

func msvcLimitOf(dir string, want recipes.SDK) MSVCLimit {
	if want.MSVCHeader != "" {
		text, _ := os.ReadFile(filepath.Join(dir, want.MSVCHeader))
		if match := upperBound.FindSubmatch(text); match != nil {
			minor, _ := strconv.Atoi(string(match[2]))
			return MSVCLimit(fmt.Sprintf("14.%d", minor+1-len(match[1])))
		}
	}
	return MSVCLimit(want.MSVCBelow)
}

// RefusedBy says why an SDK does not work with this compiler, or returns nil. Whoever names a Visual Studio may try it.
func (c *Compiler) RefusedBy(name string, sdk *SDK) error {
	if c.ABI != ABIMSVC || !sdk.MSVCLimit.refuses(c.toolset) || os.Getenv(studioVariable) != "" {
		return nil
	}
	return fmt.Errorf(
		"%s needs an MSVC toolset below %s, and this machine's is %s; add an older one with the Visual Studio Installer, or set %s to try this one",
		name,
		sdk.MSVCLimit,
		c.toolset,
		studioVariable,
	)
}
