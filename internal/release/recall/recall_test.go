package recall_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/release/recall"
)

func sample(t *testing.T) recall.Notice {
	t.Helper()
	data, err := os.ReadFile("testdata/recall-format-1.json")
	if err != nil {
		t.Fatal(err)
	}
	notice, err := recall.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := notice.Marshal(); !bytes.Equal(again, data) {
		t.Fatalf("the sample was read as\n%s", again)
	}
	return notice
}

func TestAllows(t *testing.T) {
	notice := sample(t)
	release := func(text string) recall.Release {
		if text == "named" {
			return recall.Release{Name: notice.Name, Version: notice.Version, Digest: notice.Index}
		}
		name, version, _ := strings.Cut(text, " ")
		return recall.Release{Name: name, Version: version, Digest: "sha256:other"}
	}
	for _, c := range []struct {
		why, offered, running string
		complete, partial     bool
	}{
		{"the recall itself", "named", "ggml 2.0.0", true, true},
		{"another spelling", "named", "ggml v1.5", true, true},
		{"a fix that followed the recall", "ggml 1.0.1", "ggml 2.0.0", true, true},
		{"the earlier name", "named", "earlier 7.0", true, true},
		{"an old version of the earlier name", "ggml 3.0", "earlier 6.0", true, true},
		{"a version that the list lacks", "named", "ggml 1.0.1", false, true},
		{"a version after the recalled ones", "named", "ggml 2.0.1", false, false},
		{"a later version of the earlier name", "named", "earlier 7.1", false, false},
		{"a product that never led", "named", "third 1.0", false, false},
		{"a replay of an older index", "ggml 0.9", "ggml 2.0.0", false, false},
		{"a replay of a recalled index", "ggml 1.5.0", "ggml 2.0.0", false, false},
		{"other bytes under the named version", "ggml 1.0.0", "ggml 2.0.0", false, false},
		{"another product's index", "third 1.2", "ggml 2.0.0", false, false},
	} {
		for complete, want := range map[bool]bool{true: c.complete, false: c.partial} {
			notice.Complete = complete
			if notice.Allows(release(c.offered), release(c.running)) != want {
				t.Errorf("%s, with complete %v: want %v", c.why, complete, want)
			}
		}
	}
}

func TestParseRefusesWhatIsNoNotice(t *testing.T) {
	for text, says := range map[string]string{
		"<html>":        "is damaged",
		`{"format": 1}`: "not a recall notice",
		`{"format": 2}`: "upgrade ggmlpack",
	} {
		if _, err := recall.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
