package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyAPassingErrorIsTriedAgain(t *testing.T) {
	passes := func(err error) bool { return errors.Is(err, fs.ErrPermission) }
	for _, c := range []struct {
		results []error
		limit   time.Duration
	}{
		{[]error{fs.ErrPermission, fs.ErrPermission, nil}, time.Hour},
		{[]error{fs.ErrPermission, fs.ErrNotExist}, time.Hour},
		{[]error{fs.ErrPermission}, -time.Second},
	} {
		tries := 0
		err := retry(func() error {
			tries++
			return c.results[tries-1]
		}, passes, c.limit)
		if tries != len(c.results) || !errors.Is(err, c.results[tries-1]) {
			t.Errorf("%v: got %v after %d tries", c.results, err, tries)
		}
	}
}

// Only on Windows does the reader stand in the way.
func TestAFileIsReplacedOnceItsReaderIsDone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger")
	if err := WriteFile(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(100*time.Millisecond, func() { _ = reader.Close() })
	if err := WriteFile(path, []byte("new")); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(path); string(data) != "new" {
		t.Errorf("the file holds %q", data)
	}
}
