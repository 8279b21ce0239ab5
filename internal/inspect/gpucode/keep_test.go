package gpucode

import (
	"bytes"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func keptIn(section string, data []byte, target string) ([]byte, error) {
	data = slices.Clone(data)
	file := &binfile.File{Sections: []binfile.Section{{Name: section, Size: int64(len(data))}}}
	return data, KeepTarget(data, file, target)
}

func TestKeepTarget(t *testing.T) {
	all := testlibs.Fatbin("sm_75", "sm_90", "sm_90a", "compute_90")
	bundle := testlibs.OffloadBundle("gfx90a:xnack-", "gfx90a:xnack+", "gfx1100")
	for name, c := range map[string]struct {
		section      string
		data         []byte
		target, want string
	}{
		"machine code":      {".nv_fatbin", slices.Concat(all, all), "sm_75", "[{sm_75 }]"},
		"both kinds of 90":  {".nv_fatb", all, "sm_90a", "[{sm_90 } {sm_90a }]"},
		"PTX":               {".nv_fatbin", all, "compute_90", "[{compute_90 12.8}]"},
		"a file without it": {".nv_fatbin", slices.Concat(all, testlibs.Fatbin("sm_70")), "sm_75", "[{sm_70 } {sm_75 }]"},
		"HIP":               {".hip_fatbin", slices.Concat(bundle, make([]byte, 99), bundle), "gfx90a", "[{gfx90a }]"},
		"compressed HIP":    {".hip_fatbin", compressed(t, 3, methodZstd, bundle), "gfx90a", "[{gfx90a } {gfx1100 }]"},
	} {
		kept, err := keptIn(c.section, c.data, c.target)
		testlibs.Must(t, err)
		if got, err := targetsIn(c.section, kept); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestAKeptFatbinIsThatOfItsTargetAloneInTheSamePlace(t *testing.T) {
	texts := map[string]string{"compute_75": "old code", "compute_90": "the code"}
	whole := testlibs.FatbinOfPTX(texts)
	alone := testlibs.FatbinOfPTX(map[string]string{"compute_90": texts["compute_90"]})
	padded := slices.Concat(alone, make([]byte, len(whole)-len(alone)))
	kept, err := keptIn(".nv_fatbin", slices.Concat(whole, whole), "compute_90")
	if err != nil || !bytes.Equal(kept, slices.Concat(padded, padded)) {
		t.Fatalf("got %q, %v", kept, err)
	}
}

func FuzzKeepTarget(f *testing.F) {
	testlibs.AddDamaged(f, testlibs.Fatbin("sm_86", "compute_75"), 200)
	testlibs.AddDamaged(f, testlibs.OffloadBundle("gfx1100", "gfx90a"), 200)
	f.Fuzz(func(t *testing.T, data []byte) {
		for section, target := range map[string]string{".nv_fatbin": "sm_86", ".hip_fatbin": "gfx90a"} {
			if kept, err := keptIn(section, data, target); err == nil && len(kept) != len(data) {
				t.Fatal("the size has changed")
			}
		}
	})
}
