package cli

import (
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// variables are those that a user may set. The reference is written from this table.
var variables = map[string]string{
	"GGMLPACK_BACKEND":           "The end user's choice of backends, such as `vulkan`, `cuda,vulkan`, `cpu` or `auto`",
	"GGMLPACK_CACHE":             "The folder of the build cache and the loader's store",
	"GGMLPACK_CACHE_FROM":        "The default of `build --cache-from`",
	"GGMLPACK_CACHE_LIMIT":       "The size to which the build cache is trimmed, such as `10GB`",
	"GGMLPACK_CACHE_TO":          "The default of `build --cache-to`",
	"GGMLPACK_CONFIG":            "The default of `--config`",
	"GGMLPACK_DEBIAN_MIRROR":     "The mirror of Debian's archive that [locked packages](sycl-and-hip.md#the-locked-rocm) come from",
	"GGMLPACK_JOBS":              "The default of `build --jobs`",
	"GGMLPACK_KEEP_ENV":          "The [secret variables](configuration.md#secrets) that builds and smoke commands may see",
	"GGMLPACK_MODULE_PATH":       "The folders in which the loader looks for a module that is not part of the release",
	"GGMLPACK_PLAN":              "A file with a plan, which the [chooser](chooser.md) follows without asking again",
	"GGMLPACK_PYPI_INDEX":        "The URL that pip installs from, if it cannot be told from the upload URL",
	"GGMLPACK_REGISTRY":          "The registries that get the login in the next two variables, separated by spaces",
	"GGMLPACK_REGISTRY_PASSWORD": "The password or token for those registries",
	"GGMLPACK_REGISTRY_USER":     "The user for those registries",
	"GGMLPACK_RELEASE":           "Where the release is, when a program names none to the loader",
	"GGMLPACK_SIGN_KEY":          "The text of the minisign secret key, in place of `--key`",
	"GGMLPACK_SIGN_PASSWORD":     "The password of that key",
	"GGMLPACK_STALL_LIMIT":       "How long a server may be silent, such as `2m`",
	"GGMLPACK_TIMEOUT":           "How long the loader waits for a driver or a module that it tries, such as `90s`",
	"GGMLPACK_UPDATE_WAIT":       "How long a start that has a working version waits for a [new one](updates.md)",
	"GGMLPACK_VERSION":           "The default of `--version` for `build` and `import`",
	"GGMLPACK_VISUAL_STUDIO":     "The Visual Studio to build with: a year, or an installation's folder",
}

// ownVariables are set by ggmlpack, for its own child processes or for CMake.
var ownVariables = []string{
	"GGMLPACK_CHILD", "GGMLPACK_CUDA_RUNTIME", "GGMLPACK_GIT_FACTS", "GGMLPACK_OBJECTS", "GGMLPACK_OFFLINE",
	"GGMLPACK_RESTART", "GGMLPACK_STEP", "GGMLPACK_STEP_BUDGET",
	"GGMLPACK_HIP_GCC", "GGMLPACK_HIP_HEADERS", "GGMLPACK_HIP_RUNTIME",
}

func writeVariables(page io.Writer) {
	fmt.Fprint(page, "\n## Variables\n\nA flag wins over a variable. ")
	fmt.Fprint(
		page,
		"[Publishing](publishing.md) has the variables that hold logins.\n\n| Variable | Meaning |\n|---|---|\n",
	)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		fmt.Fprintf(page, "| `%s` | %s |\n", name, variables[name])
	}
}

func TestTheReferenceListsTheVariablesOfTheSource(t *testing.T) {
	quotedName := regexp.MustCompile(`["'](GGMLPACK_\w+)["'=]|env\.(GGMLPACK_\w+)`)
	unused := maps.Clone(variables)
	for path, text := range testkit.Sources(t, ".go", ".cpp", ".cu", ".h", ".cs", ".py", ".js", ".cjs", ".mjs", ".ts") {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		for _, match := range quotedName.FindAllStringSubmatch(text, -1) {
			name := match[1] + match[2]
			delete(unused, name)
			if variables[name] == "" && !slices.Contains(ownVariables, name) && !strings.HasPrefix(name, "GGMLPACK_TEST_") {
				t.Errorf(
					"%s uses %s; add it to a table in internal/cli/variables_test.go, and run `%s`",
					path,
					name,
					regenerate,
				)
			}
		}
	}
	for name := range unused {
		t.Errorf("nothing reads %s; take it out of internal/cli/variables_test.go", name)
	}
}
