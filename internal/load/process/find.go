package process

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const modulePathVariable = "GGMLPACK_MODULE_PATH"

// FindModule returns the path of a module that is not part of a release. path is a file, a folder, or "" for the
// folders of GGMLPACK_MODULE_PATH and else the executable's.
func FindModule(backend matrix.Backend, path string) (string, error) {
	name := "libggml-" + backend.Family() + ".so"
	if runtime.GOOS == "windows" {
		name = "ggml-" + backend.Family() + ".dll"
	}
	places, err := modulePlaces(path)
	if err != nil {
		return "", err
	}
	var tried []string
	for _, place := range places {
		if !filepath.IsAbs(place) {
			tried = append(tried, fmt.Sprintf("%q (passed over: it would depend on the working directory)", place))
			continue
		}
		if info, err := os.Stat(place); err == nil && info.IsDir() {
			place = filepath.Join(place, name)
		}
		if _, err := os.Stat(place); err == nil {
			return place, nil
		}
		tried = append(tried, place)
	}
	return "", fault.Inputf("the %s module was not found; tried\n  %s\n"+
		"give its path, or set %s to the absolute path of the folder that holds %s",
		backend, strings.Join(tried, "\n  "), modulePathVariable, name)
}

func modulePlaces(path string) ([]string, error) {
	if path != "" {
		absolute, err := filepath.Abs(path)
		return []string{absolute}, err
	}
	if places := filepath.SplitList(os.Getenv(modulePathVariable)); len(places) > 0 {
		return places, nil
	}
	beside, err := fetch.ExecutableDir()
	return []string{beside}, err
}
