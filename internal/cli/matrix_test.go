//go:build linux && amd64

package cli_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestTheMatrixFitsAScreenAndCountsGPUTargets(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("ANDROID_NDK_HOME", "")
	whole := testkit.Ggmlpack(t, "matrix").Want(t, 0).Stdout
	if lines := strings.Count(whole, "\n"); lines > 30 || strings.Count(whole, "only on a osx-arm64 machine") != 1 {
		t.Errorf("%d lines, or a reason twice:\n%s", lines, whole)
	}
	if got := testkit.Ggmlpack(
		t,
		"doctor",
		"osx-arm64",
	).Want(
		t,
		0,
	).Stdout; strings.Count(
		got,
		"only on a osx-arm64 machine",
	) != 1 {
		t.Errorf("the doctor repeats itself:\n%s", got)
	}
	for configuration, want := range map[string]string{"": "13 h", "gpu-targets: {cuda12: [86]}": "87 min"} {
		testkit.Write(t, ".", map[string]string{"ggmlpack.yaml": configuration})
		if got := testkit.Ggmlpack(
			t,
			"matrix",
			"linux-x64/cuda12",
		).Want(
			t,
			0,
		).Stdout; !regexp.MustCompile(
			`linux-x64 +` + want,
		).MatchString(
			got,
		) {
			t.Errorf("with %q, the cost is not %s:\n%s", configuration, want, got)
		}
	}
}
