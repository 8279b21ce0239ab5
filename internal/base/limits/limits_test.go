package limits

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

func TestAFileIsReadUpToItsLimit(t *testing.T) {
	files := fstest.MapFS{"full": {Data: make([]byte, Key.Bytes)}, "over": {Data: make([]byte, Key.Bytes+1)}}
	if data, err := Key.ReadFS(files, "full"); err != nil || int64(len(data)) != Key.Bytes {
		t.Errorf("a file at the limit gave %d bytes and %v", len(data), err)
	}
	_, err := Key.ReadFS(files, "over")
	if !errors.Is(err, ErrExceeded) || !fault.IsInput(err) ||
		!strings.Contains(err.Error(), "over: it is larger than 1 MiB") {
		t.Errorf("a file over the limit gave %v", err)
	}
	if _, err := Key.ReadFile("absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestAStreamWithoutAnEndIsRefused(t *testing.T) {
	if _, err := Key.ReadAll(rand.Reader); !errors.Is(err, ErrExceeded) {
		t.Error(err)
	}
}
