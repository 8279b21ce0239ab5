package buildid_test

import (
	"bytes"
	"debug/macho"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/release/buildid"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestAnIDOutlastsStripAndTellsBuildsApart(t *testing.T) {
	for _, prefix := range []string{"", "x86_64-w64-mingw32-"} {
		for _, style := range []string{"sha1", "none"} {
			t.Run(prefix+"gcc with build ID "+style, func(t *testing.T) {
				build := func(text string) string {
					source := fmt.Sprintf("const char *version(void) { return %q; }", text)
					return testkit.Compile(t, prefix+"gcc", filepath.Join(t.TempDir(), "library.dll"), source,
						"-g", "-shared", "-fPIC", "-Wl,--build-id="+style)
				}
				path := build("one")
				id := buildid.OfFile(path)
				if id == "" || buildid.Matches(build("two"), id) {
					t.Fatalf("the ID %q does not tell two builds apart", id)
				}
				testkit.Exec(t, exec.CommandContext(t.Context(), testkit.Need(t, prefix+"strip"), path)).Want(t, 0)
				stripped, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				wantID(t, "stripped and signed", append(stripped, "signature"...), id, true)
				wantID(t, "cut short", stripped[:len(stripped)/2], id, false)
			})
		}
	}
}

func wantID(t *testing.T, what string, content []byte, id string, want bool) {
	t.Helper()
	dir := testkit.Write(t, t.TempDir(), map[string]string{"file": string(content)})
	if got := buildid.Matches(filepath.Join(dir, "file"), id); got != want {
		t.Errorf("%s: matches is %t", what, got)
	}
}

func words(order binary.ByteOrder, values ...uint32) []byte {
	data, _ := binary.Append(nil, order, values)
	return data
}

func TestAMachOFileKeepsItsUUIDInAUniversalOne(t *testing.T) {
	dylib := func(cpu macho.Cpu, filler byte) []byte {
		header := words(binary.LittleEndian, macho.Magic64, uint32(cpu), 0, uint32(macho.TypeDylib), 1, 24, 0, 0, 0x1b, 24)
		return append(header, bytes.Repeat([]byte{filler}, 16)...)
	}
	intel := dylib(macho.CpuAmd64, 0x11)
	arm := dylib(macho.CpuArm64, 0xaa)
	id := buildid.Of(bytes.NewReader(arm), int64(len(arm)))
	if want := "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"; id != want {
		t.Fatalf("got %q, want %q", id, want)
	}
	table := words(binary.BigEndian, macho.MagicFat, 2,
		uint32(macho.CpuAmd64), 0, 48, 56, 0,
		uint32(macho.CpuArm64), 0, 104, 56, 0)
	wantID(t, "universal", slices.Concat(table, intel, arm), id, true)
	wantID(t, "the other architecture", intel, id, false)
}

func TestOtherFilesHaveNoID(t *testing.T) {
	for _, text := range []string{"", "MIT", "\x7fELF", "MZ", string(make([]byte, 4096))} {
		if id := buildid.Of(bytes.NewReader([]byte(text)), int64(len(text))); id != "" {
			t.Errorf("%.10q has the ID %q", text, id)
		}
		wantID(t, "no ID", []byte(text), "", false)
	}
}
