package unpack_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func walk(data []byte) (entries []testlibs.Entry, err error) {
	walker := unpack.Walker{Formats: unpack.Light, Visit: func(entry unpack.Entry, content io.Reader) error {
		data, err := io.ReadAll(content)
		entries = append(entries, testlibs.Entry{Name: entry.Name, Data: data, Link: entry.Link})
		return err
	}}
	err = walker.File(bytes.NewReader(data), int64(len(data)))
	return entries, err
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	out := gzip.NewWriter(&packed)
	_, _ = out.Write(data)
	_ = out.Close()
	return packed.Bytes()
}

func TestAWholeArchiveGivesItsEntriesAndACutOneAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		entries := []testlibs.Entry{{Name: "lib/link", Link: "0", Data: []byte{}}}
		for i := range random.IntN(4) {
			size := []int{0, 1, 511, 512, 3000}[random.IntN(5)]
			entries = append(entries,
				testlibs.Entry{Name: fmt.Sprint("lib/", i), Data: bytes.Repeat([]byte{byte(1 + i)}, size)})
		}
		tar := testlibs.Tar(t, entries...)
		for name, data := range map[string][]byte{"tar": tar, "tar.gz": gzipped(tar), "zip": testlibs.Zip(t, entries...)} {
			if got, err := walk(data); err != nil || !reflect.DeepEqual(got, entries) {
				t.Fatalf("%s gave %v, %v", name, got, err)
			}
			cuts := []int{random.IntN(len(data)), len(data) - 1}
			if name == "tar" {
				// The last two blocks only mark the end.
				cuts = []int{random.IntN(len(data) - 1024), len(data) - 1024}
			}
			for _, cut := range cuts {
				if _, err := walk(data[:cut]); err == nil {
					t.Fatalf("%s cut to %d of %d bytes gave no error", name, cut, len(data))
				}
			}
		}
	}
}

func TestOtherFilesAreNoArchives(t *testing.T) {
	for _, data := range [][]byte{nil, []byte("PKG-INFO"), gzipped([]byte("a manual page")), gzipped(testlibs.Zip(t))} {
		if _, err := walk(data); !errors.Is(err, unpack.ErrNoArchive) {
			t.Errorf("%q gave %v", data, err)
		}
	}
}
