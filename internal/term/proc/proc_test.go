package proc

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestEachKindOfChildGetsOnlyTheSecretsThatItNeeds(t *testing.T) {
	t.Setenv(KeepVariable, "HF_TOKEN, OTHER")
	for _, c := range []struct {
		name, value     string
		client, project bool
	}{
		{"TWINE_PASSWORD", "made-up", false, false},
		{"GGMLPACK_SIGN_KEY", "made-up", false, false},
		{"AZURE_CLIENT_SECRET", "made-up", true, false},
		{"PIP_INDEX_URL", "https://me:made-up@example.com/simple", true, false},
		{"https_proxy", "http://me:made-up@example.com", true, true},
		{"HF_TOKEN", "made-up", true, true},
		{"OMP_NUM_THREADS", "2", true, true},
	} {
		t.Setenv(c.name, c.value)
		env := Command(t.Context(), "program").Env
		entry := c.name + "=" + c.value
		if slices.Contains(env, entry) != c.client || slices.Contains(WithoutSecrets(env), entry) != c.project {
			t.Errorf("%s: a client should get it: %t; a project's code should: %t", c.name, c.client, c.project)
		}
	}
}

func TestTailKeepsTheEndAndStopsAFlood(t *testing.T) {
	var tail Tail
	chunk := []byte(strings.Repeat("a", 32<<10) + "end")
	var err error
	for err == nil {
		_, err = tail.Write(chunk)
	}
	kept := tail.String()
	if !errors.Is(err, ErrFlood) || !tail.Flooded() || len(kept) > 2*tailSize || !strings.HasSuffix(kept, "end") {
		t.Errorf("kept %d bytes, and ended with %v", len(kept), err)
	}
}

func TestLastLinesHoldNoSecret(t *testing.T) {
	t.Setenv("ACME_TOKEN", "made-up")
	got := LastLines("first\n10%\r100%\r\nmade-up at https://me:pw@example.com\n", 2)
	if want := "  100%\n  *** at https://example.com"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
