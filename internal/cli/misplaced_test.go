package cli

import (
	"io"
	"os"
	"strings"
	"testing"
)

func TestAFlagIsNeverTakenForAFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, want := range map[string]string{
		"build host --out --dry-run":         "--out needs a value",
		"pack dist --out --no-smoke":         "--out needs a value",
		"lock --out -h":                      "--out needs a value",
		"publish dist site --config -dryrun": "--config needs a value",
		"publish dist –dry-run":              "starts with a long dash",
		"init —help":                         "starts with a long dash",
		"build host --jobs -1":               "--jobs is -1",
	} {
		var stderr strings.Builder
		status := Run(t.Context(), strings.Fields(line), io.Discard, &stderr)
		if status != 2 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s ended with status %d, and said: %s", line, status, &stderr)
		}
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("the commands wrote %v", left)
	}
}
