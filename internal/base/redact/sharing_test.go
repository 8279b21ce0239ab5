package redact_test

import (
	"runtime"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/redact"
)

func TestForSharing(t *testing.T) {
	home := map[bool]string{false: "HOME", true: "USERPROFILE"}[runtime.GOOS == "windows"]
	t.Setenv(home, "/home/alice.smith")
	t.Setenv("USER", "alice.smith")
	t.Setenv("LOGNAME", "linux")
	clean := redact.ForSharing("https://example.com/Xk3fP9qLm2Zr8TvB/ggml")
	for text, want := range map[string]string{
		"/home/alice.smith/.cache":                                  "~/.cache",
		"in /scratch/alice.smith/alice.smith":                       "in /scratch/***/***",
		"denied for Alice.Smith":                                    "denied for ***",
		"linux-x64/core in /data/linux/store":                       "linux-x64/core in /data/***/store",
		"https://example.com/Xk3fP9qLm2Zr8TvB/ggml/index.json: 404": "https://example.com/***/index.json: 404",
		"bad token Xk3fP9qLm2Zr8TvB":                                "bad token ***",
		"https://me:pa/ss@example.com/x":                            "https://example.com/x",
	} {
		if got := clean(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
