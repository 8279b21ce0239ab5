package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/release/archive"
)

// sample returns contents whose sizes lie around those at which the writers change their ways.
func sample(t *testing.T) (contents [][]byte, members []archive.Member) {
	t.Helper()
	spool, err := archive.NewSpool(t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = spool.Close() })
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{0, 1, 511, 512, 1 << 20, 1<<20 + 1, 2 << 20, 2<<20 + 777} {
		content := make([]byte, size)
		for i := range content {
			content[i] = byte(random.IntN(4))
		}
		deflated, err := spool.Add(bytes.NewReader(content), int64(size))
		if err != nil {
			t.Fatal(err)
		}
		entry := archive.Entry{
			Path: fmt.Sprintf("ü/%s/%d", strings.Repeat("long", 40), size),
			Mode: 0o755,
			Size: int64(size),
		}
		contents = append(contents, content)
		members = append(members, archive.Member{Entry: entry, Content: deflated})
	}
	return contents, members
}

func TestTheStandardLibraryReadsWhatIsWritten(t *testing.T) {
	contents, members := sample(t)
	same := func(i int, name string, content io.Reader) {
		t.Helper()
		if got, err := io.ReadAll(content); err != nil || name != members[i].Path || !bytes.Equal(got, contents[i]) {
			t.Fatalf("entry %d is %s with %d bytes: %v", i, name, len(got), err)
		}
	}
	var tarred, spliced, streamed bytes.Buffer
	out := archive.NewZip(&streamed)
	for i, m := range members {
		if err := out.Add(m.Entry, bytes.NewReader(contents[i])); err != nil {
			t.Fatal(err)
		}
	}
	for _, err := range []error{out.Close(), archive.SpliceTarGz(&tarred, members), archive.SpliceZip(&spliced, members)} {
		if err != nil {
			t.Fatal(err)
		}
	}

	unzipped, _ := gzip.NewReader(&tarred)
	unzipped.Multistream(false)
	entries := tar.NewReader(unzipped)
	for i := range members {
		header, err := entries.Next()
		if err != nil {
			t.Fatal(err)
		}
		same(i, header.Name, entries)
	}
	if rest, err := io.ReadAll(unzipped); err != nil || len(rest) < 1024 || tarred.Len() > 0 {
		t.Errorf("the stream does not end well: %v", err)
	}

	for _, data := range [][]byte{spliced.Bytes(), streamed.Bytes()} {
		files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil || len(files.File) != len(members) {
			t.Fatal(err)
		}
		for i, file := range files.File {
			content, _ := file.Open()
			same(i, file.Name, content)
			if file.Mode() != 0o755 || !file.Modified.Equal(archive.Epoch) {
				t.Errorf("entry %d has mode %v and time %v", i, file.Mode(), file.Modified)
			}
		}
	}
}

func TestTheBytesDoNotDependOnTheNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var written [2]bytes.Buffer
	for i, cores := range []int{1, 8} {
		runtime.GOMAXPROCS(cores)
		_, members := sample(t)
		if err := archive.SpliceTarGz(&written[i], members); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(written[0].Bytes(), written[1].Bytes()) {
		t.Error("the archives differ")
	}
}
