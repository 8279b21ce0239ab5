package toolchains

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// SDK is a vendor's SDK, from the lock or from this machine.
type SDK struct {
	// Sets must be installed before Dirs exist. The machine's own SDK has none.
	Sets []Set
	Dirs []string
	// Found holds the file that each marker matched in the machine's own SDK, and Identity their hashes.
	Found    []string
	Identity string
	// Components name the packages, for the index.
	Components []bundles.Component
	MSVCLimit  MSVCLimit
}

// SDK returns the locked sets of an SDK. It installs nothing.
func (l *Lock) SDK(cache string, want recipes.SDK) (*SDK, error) {
	sdk := &SDK{}
	for _, name := range want.Locked {
		set, err := l.Set(cache, name)
		if err != nil {
			return nil, err
		}
		sdk.Sets = append(sdk.Sets, set)
		sdk.Dirs = append(sdk.Dirs, set.Prefix())
		sdk.Components = append(sdk.Components, set.Components()...)
	}
	return sdk, nil
}

// AllLocked reports whether the lock decides every file in Dirs.
func (s *SDK) AllLocked() bool { return len(s.Sets) > 0 && len(s.Sets) == len(s.Dirs) }

// SystemSDK finds the machine's own SDK.
// If its variable is set, no other place is tried, unless it leads to another release.
func SystemSDK(want recipes.SDK) (*SDK, error) {
	var otherRelease error
	if dir := os.Getenv(want.Variable); dir != "" {
		sdk, err := sdkAt(dir, want)
		if err == nil {
			return sdk, nil
		}
		err = fmt.Errorf("%s is %s, which is not %s: %w", want.Variable, dir, want.Name, err)
		if len(filesIn(dir, want.OtherReleases)) == 0 {
			return nil, err
		}
		otherRelease = err
	}
	for _, dir := range placesOf(want) {
		if sdk, err := sdkAt(dir, want); err == nil {
			return sdk, nil
		}
	}
	if otherRelease != nil {
		return nil, fmt.Errorf("%w, and no other folder has it; %s", otherRelease, want.Remedy)
	}
	remedy := want.Remedy
	if want.Variable != "" {
		remedy += ", or set " + want.Variable
	}
	return nil, fmt.Errorf("%s was not found; %s", want.Name, remedy)
}

// placesOf lists the folders that may hold an SDK, best first.
func placesOf(want recipes.SDK) (places []string) {
	// An installer of releases that share a variable also sets one for each, such as CUDA_PATH_V12_9.
	for _, entry := range slices.Backward(slices.Sorted(slices.Values(os.Environ()))) {
		if name, dir, _ := strings.Cut(entry,
			"="); len(want.OtherReleases) > 0 && strings.HasPrefix(name, want.Variable+"_V") &&
			dir != "" {
			places = append(places, dir)
		}
	}
	for _, pattern := range want.Folders {
		dirs, _ := filepath.Glob(pattern)
		slices.Reverse(dirs)
		places = append(places, dirs...)
	}
	return places
}

func filesIn(dir string, patterns []string) (files []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(filepath.Join(EscapeGlob(dir), filepath.FromSlash(pattern)))
		files = append(files, found...)
	}
	return files
}

func sdkAt(dir string, want recipes.SDK) (*SDK, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	sdk := &SDK{Dirs: []string{dir}, MSVCLimit: msvcLimitOf(dir, want)}
	for _, alternatives := range want.Markers {
		matches := filesIn(dir, alternatives)
		if len(matches) == 0 {
			return nil, fmt.Errorf("it has no %s", strings.Join(alternatives, " or "))
		}
		sum, _, err := fsutil.HashFile(matches[0])
		if err != nil {
			return nil, err
		}
		sdk.Found = append(sdk.Found, matches[0])
		sdk.Identity += sum + "\n"
	}
	return sdk, nil
}
