package gpucode

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func targetsIn(section string, data []byte) (string, error) {
	targets, err := Targets(bytes.NewReader(data),
		&binfile.File{Sections: []binfile.Section{{Name: section, Size: int64(len(data))}}})
	return fmt.Sprint(targets), err
}

func compressed(t testing.TB, version, method uint16, bundle []byte) []byte {
	var body bytes.Buffer
	if method == methodZlib {
		w := zlib.NewWriter(&body)
		_, err := w.Write(bundle)
		testlibs.Must(t, err, w.Close())
	} else {
		body.Write(zstd.EncodeTo(nil, bundle))
	}
	little := binary.LittleEndian
	header := little.AppendUint16(little.AppendUint16([]byte(compressedMagic), version), method)
	sizes := make([]byte, map[uint16]int{1: 12, 2: 16, 3: 24}[version])
	if version > 1 {
		little.PutUint32(sizes, uint32(len(header)+len(sizes)+body.Len()))
	}
	return slices.Concat(header, sizes, body.Bytes())
}

func TestTargets(t *testing.T) {
	padding := make([]byte, 5000)
	first := testlibs.OffloadBundle("gfx1100", "gfx90a:xnack-", "gfx90a:xnack+")
	second := testlibs.OffloadBundle("gfx12-generic")
	const both = "[{gfx90a } {gfx1100 } {gfx12-generic }]"
	for name, c := range map[string]struct {
		section string
		data    []byte
		want    string
	}{
		"fatbins":   {".nv_fatbin", slices.Concat(testlibs.Fatbin("sm_120a", "compute_75"), padding, testlibs.Fatbin("sm_100f", "sm_90a", "sm_120a")), "[{sm_90a } {sm_100f } {sm_120a } {compute_75 12.8}]"},
		"plain":     {".hip_fatbin", slices.Concat(first, padding, second, padding), both},
		"version 1": {".hip_fatbin", compressed(t, 1, methodZstd, second), "[{gfx12-generic }]"},
		"version 2": {".hip_fat", slices.Concat(compressed(t, 2, methodZlib, first), padding, compressed(t, 2, methodZstd, second)), both},
		"version 3": {".hip_fatbin", slices.Concat(compressed(t, 3, methodZstd, first), compressed(t, 3, methodZstd, second)), both},
	} {
		if got, err := targetsIn(c.section, c.data); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
		if _, err := targetsIn(c.section, c.data[:40]); err == nil {
			t.Errorf("%s: no error though it is cut short", name)
		}
	}
}

func TestJoinedCodeObjectsLieOnPagesOfTheirOwn(t *testing.T) {
	objects := []CodeObject{{"gfx1100", bytes.Repeat([]byte("a"), 4097)}, {"gfx90a:xnack-", []byte("b")}}
	bundle := JoinCodeObjects(objects)
	entries, err := readBundleEntries(bytes.NewReader(bundle))
	const want = "[{4096 0 host-x86_64-unknown-linux-gnu-} {4096 4097 hipv4-amdgcn-amd-amdhsa--gfx1100} " +
		"{12288 1 hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-}]"
	if err != nil || fmt.Sprint(entries) != want {
		t.Fatalf("got %v, %v", entries, err)
	}
	if !bytes.HasPrefix(bundle[4096:], objects[0].Data) || string(bundle[12288:]) != "b" {
		t.Error("the code is not where the table says")
	}
}

func TestABundleThatClangWrote(t *testing.T) {
	testkit.Need(t, "ld.lld")
	// Debian has the bundler in clang-tools, under a name with a version.
	testkit.Need(t, strings.TrimSpace(testlibs.Command(t, "clang", "-print-prog-name=clang-offload-bundler")))
	dir := testkit.Write(t, t.TempDir(), map[string]string{"k.hip": `__attribute__((global)) void k(int *p) { *p = 1; }
		struct dim3 { unsigned x, y, z; }; int hipConfigureCall(dim3, dim3, unsigned long = 0, void * = 0);
		extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);`})
	bundle := filepath.Join(dir, "k.fatbin")
	testlibs.Command(t, "clang", "-x", "hip", "--offload-arch=gfx906", "--offload-arch=gfx1030", "-nogpulib",
		"-nogpuinc", "--cuda-device-only", "-c", filepath.Join(dir, "k.hip"), "-o", bundle)
	got, err := targetsIn(".hip_fatbin", testlibs.Read(t, bundle))
	if err != nil || got != "[{gfx906 } {gfx1030 }]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzTargets(f *testing.F) {
	bundle := testlibs.OffloadBundle("gfx1100", "gfx90a:xnack-")
	for _, data := range [][]byte{testlibs.Fatbin("sm_86", "compute_75"), bundle, compressed(f, 2, methodZlib, bundle), compressed(f, 3, methodZstd, bundle)} {
		testlibs.AddDamaged(f, data, 200)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, section := range []string{".nv_fatbin", ".hip_fatbin"} {
			if got, err := targetsIn(section, data); err != nil && got != "[]" {
				t.Fatalf("both %s and %v", got, err)
			}
		}
	})
}
