package heavy

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ulikunitz/xz"

	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func walk(formats unpack.Formats, data []byte) (names []string, err error) {
	walker := unpack.Walker{Formats: formats, Visit: func(entry unpack.Entry, content io.Reader) error {
		names = append(names, entry.Name)
		_, err := io.Copy(io.Discard, content)
		return err
	}}
	err = walker.File(bytes.NewReader(data), int64(len(data)))
	return names, err
}

// xzWithWindow returns a small archive that states a window by LZMA2's code: 32 is 256 MiB, and 40 is 4 GiB.
func xzWithWindow(t *testing.T, code byte) []byte {
	var packed bytes.Buffer
	out, err := xz.WriterConfig{DictCap: 4096}.NewWriter(&packed)
	testlibs.Must(t, err)
	_, err = out.Write(testlibs.Tar(t, testlibs.Entry{Name: "a"}))
	testlibs.Must(t, err, out.Close())
	data := packed.Bytes()
	header := data[12 : 12+4*int(data[12])]
	header[bytes.Index(header, []byte("\x21\x01"))+2] = code
	binary.LittleEndian.PutUint32(data[12+len(header):], crc32.ChecksumIEEE(header))
	return data
}

func sevenZipWith(header string) []byte {
	start := binary.LittleEndian.AppendUint64(make([]byte, 8), uint64(len(header)))
	start = binary.LittleEndian.AppendUint32(start, crc32.ChecksumIEEE([]byte(header)))
	signature := binary.LittleEndian.AppendUint32([]byte("7z\xbc\xaf\x27\x1c\x00\x04"), crc32.ChecksumIEEE(start))
	return slices.Concat(signature, start, []byte(header))
}

// zipStating returns a zip whose end records state a number of entries, after a table with the given number of them.
func zipStating(stated uint64, entries int) []byte {
	data := bytes.Repeat(append([]byte("PK\x01\x02"), make([]byte, 42)...), entries)
	data = append([]byte("PK\x03\x04"), data...)
	end := uint64(len(data))
	data = append(data, "PK\x06\x06"...)
	for _, field := range []uint64{44, 0} {
		data = binary.LittleEndian.AppendUint64(data, field)
	}
	data = append(data, 0, 0, 0, 0)
	for _, field := range []uint64{stated, stated, end - 4, 4} {
		data = binary.LittleEndian.AppendUint64(data, field)
	}
	data = binary.LittleEndian.AppendUint64(append(data, "PK\x06\x07\x00\x00\x00\x00"...), end)
	return append(data, "\x01\x00\x00\x00PK\x05\x06\x00\x00\x00\x00"+strings.Repeat("\xff", 12)+"\x00\x00"...)
}

func TestAnArchivePastALimitIsRefusedInLittleMemory(t *testing.T) {
	const huge = "\xf0\xff\xff\xff\xff"
	folderOf := func(coder string) []byte {
		return sevenZipWith("\x01\x04\x07\x0b\x01\x00\x01" + coder + "\x0c" + huge + "\x00\x00\x00")
	}
	var headers bytes.Buffer
	out := tar.NewWriter(&headers)
	comment := map[string]string{"comment": strings.Repeat("x", 1_000_000)}
	for range 66 {
		testlibs.Must(t, out.WriteHeader(&tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: comment}))
	}
	var large bytes.Buffer
	zipped := zip.NewWriter(&large)
	_, err := zipped.CreateRaw(&zip.FileHeader{Name: "a", UncompressedSize64: 1 << 40})
	testlibs.Must(t, err, zipped.Close())
	rpm := "\xed\xab\xee\xdb" + strings.Repeat(
		"\x00",
		92,
	) + "\x8e\xad\xe8\x01\x00\x00\x00\x00\x00\xff\x00\x00\x00\x00\x00\x00"

	for name, test := range map[string]struct {
		data []byte
		want string
	}{
		"xz window":      {xzWithWindow(t, 40), "window above the limit of 1024 MiB"},
		"zstd window":    {[]byte("\x28\xb5\x2f\xfd\x00\xa8\x09\x00\x00a"), "window above"},
		"7z LZMA2":       {folderOf("\x21\x21\x01\x28"), "window above"},
		"7z LZMA":        {folderOf("\x23\x03\x01\x01\x05\x5d\x00\x00\x00\x70"), "window above"},
		"7z PPMd":        {folderOf("\x23\x03\x04\x01\x05\x06\x00\x00\x00\xf0"), "window above"},
		"7z files":       {sevenZipWith("\x01\x05" + huge), "1000000 entries"},
		"7z streams":     {sevenZipWith("\x01\x04\x06\x00" + huge + "\x0a\x01"), "1000000 entries"},
		"7z header":      {sevenZipWith("\x17\x07\x0b\x01\x00\x01\x01\x00\x0c" + huge + "\x00\x00"), "64 MB"},
		"zip count":      {zipStating(15_000_000, 1), "1000000 entries"},
		"zip size":       {large.Bytes(), "64 GB"},
		"tar headers":    {headers.Bytes(), "64 MB"},
		"tar long name":  {testlibs.Tar(t, testlibs.Entry{Name: strings.Repeat("a", 5000)}), "4096 bytes"},
		"rpm header":     {[]byte(rpm), "64 MB"},
		"zip long table": {zipStating(1, 1_500_000), "64 MB"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := walk(Packages, test.data)
		runtime.ReadMemStats(&after)
		if !errors.Is(err, unpack.ErrLimit) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: %v, want %q", name, err, test.want)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > 600e6 {
			t.Errorf("%s took %d bytes", name, used)
		}
	}
}

func TestAnInnerArchiveHasASmallerWindow(t *testing.T) {
	data := xzWithWindow(t, 33)
	if names, err := walk(Packages, data); err != nil || len(names) != 1 {
		t.Errorf("alone: %v, %v", names, err)
	}
	if _, err := walk(Inner, data); !errors.Is(err, unpack.ErrLimit) {
		t.Errorf("within another: %v", err)
	}
}

func TestEveryUsualKindOf7zPassesTheHeaderCheck(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.exe", "b", "c"} {
		testlibs.Write(t, filepath.Join(dir, name), bytes.Repeat([]byte(name), 2000))
	}
	testlibs.Write(t, filepath.Join(dir, "empty"), nil)
	for _, flags := range []string{"-mx9", "-mx0", "-ms=off", "-mhc=off", "-m0=LZMA", "-m0=PPMd", "-m0=BZip2", "-mf=BCJ2"} {
		archive := filepath.Join(t.TempDir(), "a.7z")
		testlibs.Command(t, "7zz", "a", flags, archive, dir)
		if names, err := walk(Inner, testlibs.Read(t, archive)); err != nil || len(names) != 5 {
			t.Errorf("%s: %v, %v", flags, names, err)
		}
	}
}
