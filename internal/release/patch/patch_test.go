package patch_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/release/patch"
	"github.com/ggmlpack/ggmlpack/internal/release/patch/encode"
)

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func diff(t testing.TB, base, content []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	section := io.NewSectionReader(bytes.NewReader(base), 0, int64(len(base)))
	if err := encode.Diff(&out, bytes.NewReader(content), section); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func apply(data []byte, base io.ReaderAt) ([]byte, error) {
	content, err := patch.NewReader(bytes.NewReader(data), base)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

func TestAPatchGivesTheContentAndFindsWhatHasMoved(t *testing.T) {
	const large = patch.SegmentWindow + 1000
	base := noise(1, large)
	for name, c := range map[string]struct {
		base, content []byte
		most          int
	}{
		"one byte":            {base[:1], []byte("x"), 50},
		"exactly one segment": {base[:patch.SegmentSize], base[:patch.SegmentSize], 1000},
		"nothing in common":   {base[:1000], noise(2, 300_000), 301_000},
		"ends that have changed places, further apart than any window": {
			base, slices.Concat(base[large-3<<20:], []byte("new"), base[:2<<20]), 3000,
		},
	} {
		data := diff(t, c.base, c.content)
		got, err := apply(data, bytes.NewReader(c.base))
		if err != nil || !bytes.Equal(got, c.content) || len(data) > c.most {
			t.Errorf("%s: a patch of %d bytes gives %d of %d bytes: %v", name, len(data), len(got), len(c.content), err)
		}
	}
}

// machine is a set of files, by their SHA-256.
type machine map[string]string

func (m machine) add(t *testing.T, contents ...[]byte) machine {
	for _, content := range contents {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, content, 0o644); err != nil {
			t.Fatal(err)
		}
		m[fsutil.HashBytes(content)] = path
	}
	return m
}

func (m machine) find(sha256 string) string { return m[sha256] }

// The sample's part has two libraries that changed and a licence that did not.
var (
	oldFirst, oldSecond = noise(3, 3000), noise(4, 2000)
	sampleFiles         = map[string][]byte{
		"first.so":  slices.Concat(oldFirst[:1000], []byte("an edit"), oldFirst[1000:]),
		"second.so": slices.Concat(oldSecond, oldFirst[:500]),
		"LICENSE":   []byte("terms\n"),
		"empty":     {},
		"link":      {},
	}
)

func samplePart() bundles.Part {
	part := bundles.Part{ID: "sample", Archive: bundles.Archive{Size: 6000, SHA256: strings.Repeat("a", 64)}}
	for _, path := range []string{"first.so", "LICENSE", "empty", "second.so"} {
		content := sampleFiles[path]
		file := bundles.File{Path: path, Size: int64(len(content)), SHA256: fsutil.HashBytes(content)}
		part.Files = append(part.Files, file)
	}
	part.Files = append(part.Files, bundles.File{Path: "link", Link: "first.so"})
	return part
}

func sample(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "format-1", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func sampleList(t *testing.T) *patch.List {
	t.Helper()
	list, err := patch.ParseList(sample(t, "sample-2.patches.json"))
	if err != nil {
		t.Fatal(err)
	}
	return list
}

var errWrongFiles = errors.New("the walk succeeded with the wrong files")

func walk(way *patch.Way, data []byte) error {
	files := map[string][]byte{}
	err := way.Walk(bytes.NewReader(data), func(file bundles.File, content io.Reader) (err error) {
		files[file.Path], err = io.ReadAll(content)
		return err
	})
	if err == nil && !maps.EqualFunc(files, sampleFiles, bytes.Equal) {
		return errWrongFiles
	}
	return err
}

func TestTheSampleOfFormat1GivesEachMachineItsCheapestWay(t *testing.T) {
	list := sampleList(t)
	licence := sampleFiles["LICENSE"]
	for name, c := range map[string]struct {
		has         [][]byte
		least, most int64
	}{
		"every file":         {[][]byte{sampleFiles["first.so"], sampleFiles["second.so"], licence}, 0, 0},
		"the last version":   {[][]byte{oldFirst, oldSecond, licence}, 1, 100},
		"one base is gone":   {[][]byte{oldFirst, licence}, 5000, 5200},
		"the licence is too": {[][]byte{oldFirst, oldSecond}, 5000, 5200},
		"nothing":            {nil, 5000, 5200},
	} {
		way := list.Cheapest(samplePart(), machine{}.add(t, c.has...).find)
		if way == nil || way.Download.Size < c.least || way.Download.Size > c.most {
			t.Fatalf("%s: the way is %+v", name, way)
		}
		var data []byte
		if way.Download.Size > 0 {
			data = sample(t, way.Download.Name)
		}
		if err := walk(way, data); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	small := samplePart()
	small.Archive.Size = 4000
	if way := list.Cheapest(small, machine{}.find); way != nil {
		t.Errorf("a download of %d bytes stands in for an archive of 4000", way.Download.Size)
	}
}

func TestNoDamageGivesWrongFiles(t *testing.T) {
	has := machine{}.add(t, oldFirst, oldSecond, sampleFiles["LICENSE"])
	way := sampleList(t).Cheapest(samplePart(), has.find)
	whole := sample(t, way.Download.Name)
	refused := 0
	for at := range whole {
		flipped := slices.Clone(whole)
		flipped[at] ^= 1 << (at % 8)
		for _, damaged := range [][]byte{flipped, whole[:at]} {
			err := walk(way, damaged)
			if errors.Is(err, errWrongFiles) {
				t.Errorf("damage at byte %d: %v", at, err)
			} else if err != nil {
				refused++
			}
		}
	}
	if refused < len(whole) {
		t.Errorf("only %d of %d damaged patches were refused", refused, 2*len(whole))
	}
	if err := os.WriteFile(has.find(fsutil.HashBytes(oldFirst)), noise(9, len(oldFirst)), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := walk(way, whole); err == nil || errors.Is(err, errWrongFiles) {
		t.Errorf("with another base: %v", err)
	}
}

func TestAPatchCannotAskForMuchMemory(t *testing.T) {
	const magic = "\x28\xb5\x2f\xfd"
	// The first frame states a window of 1 GiB, and the second a content of 1 GiB in one piece.
	frames := []string{magic + "\x00\xa0" + "\x09\x00\x00x", magic + "\xa0\x00\x00\x00\x40" + "\x09\x00\x00x"}
	numbers := func(values ...uint32) []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, values)
		return data
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	base := bytes.NewReader(oldFirst)
	for _, frame := range frames {
		if _, err := apply([]byte(frame), nil); err == nil {
			t.Errorf("the frame %q was read", frame)
		}
		if _, err := apply(append(numbers(0, 1<<31), frame...), base); err == nil {
			t.Errorf("the frame %q was read in a segment", frame)
		}
	}
	if _, err := apply(numbers(1<<30), base); err == nil {
		t.Error("a segment with 2^30 blocks was read")
	}
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 16<<20 {
		t.Errorf("they took %d bytes", used)
	}
}

func TestListsThatCannotBeUsed(t *testing.T) {
	for text, cause := range map[string]string{
		"<html>":                                         "damaged",
		`{"format": 2, "patches": "other"}`:              "format 2",
		`{"format": 1, "patches": [1]}`:                  "damaged",
		strings.Repeat(" ", int(limits.Patches.Bytes)+1): "larger than",
	} {
		if _, err := patch.ParseList([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.40q: %v", text, err)
		}
	}
	for name, spoil := range map[string]func(*patch.Patch){
		"a path as its name": func(p *patch.Patch) { p.Archive.Name = "../" + p.Archive.Name },
		"a path as its hash": func(p *patch.Patch) { p.Archive.SHA256 = "../x" },
		"no size":            func(p *patch.Patch) { p.Archive.Size = 0 },
		"a short base":       func(p *patch.Patch) { p.Bases = []string{"a"} },
	} {
		list := sampleList(t)
		spoil(&list.Patches[0])
		read, err := patch.ParseList(list.Marshal())
		if err != nil || len(read.Patches) != len(list.Patches)-1 {
			t.Errorf("a patch with %s: %v, %v", name, read, err)
		}
	}
}
