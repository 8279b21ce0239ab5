package memo

import (
	"testing"
	"time"
)

func TestOnlyAFailureAfterTheWaitMakesItLonger(t *testing.T) {
	backoff := Backoff{First: time.Hour, Longest: 10 * time.Hour}
	for name, c := range map[string]struct{ ago, wait, want time.Duration }{
		"during the wait":  {time.Second, time.Hour, time.Hour},
		"after it":         {2 * time.Hour, time.Hour, 4 * time.Hour},
		"at the longest":   {5 * time.Hour, 4 * time.Hour, 10 * time.Hour},
		"long after it":    {20 * time.Hour, 4 * time.Hour, time.Hour},
		"a clock set back": {-time.Hour, 4 * time.Hour, time.Hour},
	} {
		folder := Folder(t.TempDir())
		folder.Put("key", failure[string]{At: time.Now().Add(-c.ago), Wait: c.wait})
		folder.PutFailure("key", "cause", backoff)
		if got := folder.GetFailure("key", new(string)).Round(time.Hour); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
