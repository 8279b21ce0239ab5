package isa

import (
	"bytes"
	"encoding/hex"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

// disassemble yields the bytes and the text of each instruction that objdump sees.
func disassemble(t *testing.T, path string, visit func(code []byte, text string)) {
	for line := range strings.Lines(testlibs.Command(t, "objdump", "-d", "--insn-width=15", "-j", ".text", path)) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); len(fields) == 3 {
			code, err := hex.DecodeString(strings.ReplaceAll(fields[1], " ", ""))
			testlibs.Must(t, err)
			visit(code, fields[2])
		}
	}
}

func decodeBytes(code []byte) (in instruction) {
	var window [maxLength]byte
	copy(window[:], code)
	in.decode(&window)
	return in
}

// The C library's string functions have code for SSE, AVX2, BMI2 and AVX-512.
func TestLengthsAgreeWithObjdump(t *testing.T) {
	const path = "/lib/x86_64-linux-gnu/libc.so.6"
	testkit.OnLinuxX64(t)
	if _, err := os.Stat(path); err != nil {
		testkit.Lacks(t, path)
	}
	count := 0
	disassemble(t, path, func(code []byte, text string) {
		// objdump joins FWAIT to the instruction after it.
		if in := decodeBytes(code); in.length != len(code) && code[0] != 0x9b {
			t.Fatalf("% x (%s) has length %d", code, text, in.length)
		}
		if skipped := plain().skipPlain(append(code, make([]byte, 16)...), 0, 1,
			false); skipped != 0 && skipped != len(code) &&
			code[0] != 0x9b {
			t.Fatalf("% x (%s) is skipped with length %d", code, text, skipped)
		}
		count++
	})
	if count < 100_000 {
		t.Fatalf("only %d instructions were compared", count)
	}
}

// Any bytes must do, as the lanes of the automaton start in the middle of instructions.
func TestTheAutomatonAgreesWithTheDecoder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 20 {
		code := make([]byte, random.IntN(20*blockSize))
		want := Usage{}
		counts := new(tally)
		for i := range code {
			code[i] = byte(random.Uint32())
			if random.IntN(8) < round%4 {
				code[i] = "\x0f\x38\x3a\x62\xc4\xc5\x66\xf3\x48\x04"[random.IntN(10)]
			}
		}
		code = append(code, bytes.Repeat([]byte{0x90}, maxLength)...)
		for at := 0; at < len(code); {
			in := decodeBytes(code[at:])
			counts.add(&in, uint64(at))
			at += in.length
		}
		counts.addTo(want)
		got := Usage{}
		testlibs.Must(t, scanPlainX86(io.NewSectionReader(bytes.NewReader(code), 0, int64(len(code))), 0, 0, got))
		// An instruction that spans two blocks is placed at the start of the second.
		if !maps.EqualFunc(got, want, func(a, b Use) bool { return a.Count == b.Count && a.Address-b.Address < 15 }) {
			t.Fatalf("round %d: %v, want %v", round, got, want)
		}
	}
	t.Log(decoder().count, "states")
}

func scan(t *testing.T, path string) Usage {
	file, err := binfile.Open(path)
	testlibs.Must(t, err)
	usage, err := Scan(bytes.NewReader(testlibs.Read(t, path)), file)
	testlibs.Must(t, err)
	return usage
}

func assemble(t *testing.T, target testlibs.Target, code string, flags ...string) string {
	return target.Library(t, filepath.Join(t.TempDir(), target.Name("a")),
		`__asm__(".text\n`+strings.ReplaceAll(code, ";", `\n`)+`");`, flags...)
}

func TestEachInstructionHasItsFeature(t *testing.T) {
	for feature, code := range map[string]string{
		"":            "tzcnt %eax,%ebx;rdrand %eax;rdseed %eax;xgetbv;xbegin .;cpuid;endbr64;pshufd $1,%xmm0,%xmm1;movhps (%rax),%xmm0;movabs $1,%rax",
		"sse3":        "haddps %xmm0,%xmm1;movddup %xmm0,%xmm1;movshdup %xmm0,%xmm1",
		"ssse3":       "pshufb %xmm0,%xmm1;pmaddubsw %xmm0,%xmm1;palignr $1,%xmm0,%xmm1",
		"sse4.1":      "pmulld %xmm0,%xmm1;roundss $1,%xmm0,%xmm1;pextrd $1,%xmm0,%eax",
		"sse4.2":      "pcmpgtq %xmm0,%xmm1;crc32 %eax,%ebx",
		"popcnt":      "popcnt %rax,%rbx",
		"avx":         "vaddps %ymm0,%ymm1,%ymm2;vpaddd %xmm0,%xmm1,%xmm2;vzeroupper;vbroadcastss (%rax),%ymm0;vmovdqu (%rax),%ymm0;vptest %ymm0,%ymm1;vcvtdq2pd %xmm0,%ymm1;vinsertf128 $1,%xmm0,%ymm1,%ymm2",
		"avx2":        "vpaddd %ymm0,%ymm1,%ymm2;vbroadcastss %xmm0,%xmm1;vpermd %ymm0,%ymm1,%ymm2;vpblendd $1,%xmm0,%xmm1,%xmm2;vpmovzxbw %xmm0,%ymm1;vpsrlvd %xmm0,%xmm1,%xmm2",
		"f16c":        "vcvtph2ps %xmm0,%ymm1;vcvtps2ph $0,%ymm0,%xmm1",
		"fma":         "vfmadd231ps %ymm0,%ymm1,%ymm2;vfnmsub132ss %xmm0,%xmm1,%xmm2",
		"bmi":         "andn %eax,%ebx,%ecx;blsr %eax,%ebx",
		"bmi2":        "shlx %eax,%ebx,%ecx;pdep %rax,%rbx,%rcx;rorx $1,%eax,%ebx",
		"avxvnni":     "{vex} vpdpbusd %ymm0,%ymm1,%ymm2",
		"avx512f":     "vaddps %zmm0,%zmm1,%zmm2;kmovw %k1,%eax;vpermw %zmm0,%zmm1,%zmm2;vpternlogd $1,%xmm0,%xmm1,%xmm2",
		"avx512vnni":  "vpdpbusd %zmm0,%zmm1,%zmm2",
		"avx512vbmi":  "vpermb %zmm0,%zmm1,%zmm2;vpermt2b %zmm0,%zmm1,%zmm2",
		"avx512vbmi2": "vpshldd $1,%zmm0,%zmm1,%zmm2",
		"avx512bf16":  "vdpbf16ps %zmm0,%zmm1,%zmm2;vcvtne2ps2bf16 %zmm0,%zmm1,%zmm2",
		"avx512fp16":  "vaddph %zmm0,%zmm1,%zmm2",
		"amx-tile":    "tilezero %tmm0;ldtilecfg (%rax)",
		"amx-int8":    "tdpbssd %tmm0,%tmm1,%tmm2",
	} {
		count := 0
		disassemble(t, assemble(t, testlibs.Linux, code, "-c"), func(code []byte, text string) {
			if in := decodeBytes(code); in.feature() != feature || in.length != len(code) {
				t.Errorf("%s is %q of length %d, want %q", text, in.feature(), in.length, feature)
			}
			count++
		})
		if count != strings.Count(code, ";")+1 {
			t.Errorf("%q: %d instructions were seen", feature, count)
		}
	}
}

func TestEachArmInstructionHasItsFeature(t *testing.T) {
	want := map[string]string{
		"":        "fcvt s0,h0;fcvtl v0.4s,v1.4h;fmla v0.4s,v1.4s,v2.4s;ldadd w0,w1,[x2];cntd x0",
		"dotprod": "sdot v0.4s,v1.16b,v2.16b;udot v0.2s,v1.8b,v2.4b[1]",
		"i8mm":    "smmla v0.4s,v1.16b,v2.16b;ummla v0.4s,v1.16b,v2.16b;usmmla v0.4s,v1.16b,v2.16b;usdot v0.4s,v1.16b,v2.16b",
		"fp16":    "fmla v0.8h,v1.8h,v2.8h;fadd h0,h1,h2",
		"sve":     "ptrue p0.b;whilelo p0.s,x0,x1",
		"sme":     "smstart;smstart sm",
	}
	var all []string
	for _, code := range want {
		all = append(all, code)
	}
	usage := scan(t, assemble(t, testlibs.LinuxArm, strings.Join(all, ";"), "-march=armv9.2-a+sme+i8mm+fp16"))
	for feature, code := range want {
		if feature != "" && usage[feature].Count != strings.Count(code, ";")+1 {
			t.Errorf("%s is counted %d times", feature, usage[feature].Count)
		}
	}
}

func TestDataAndGuardedCodeAreNotCounted(t *testing.T) {
	const avx = "vaddps %ymm0,%ymm1,%ymm2"
	function := func(body string) string {
		return ".seh_proc f;f:;.seh_endprologue;" + body + ";.seh_endproc;.data;flag: .long 0;.text"
	}
	for name, c := range map[string]struct {
		target testlibs.Target
		code   string
		want   []string
	}{
		"unguarded":          {testlibs.Windows, function(avx + ";ret"), []string{"avx"}},
		"behind a switch":    {testlibs.Windows, function("cmpl $5,flag(%rip);jl 1f;" + avx + ";1: ret"), nil},
		"MSVC's jump table":  {testlibs.Windows, function(".byte 0x8b,0x8c,0x82;.rva 1f;ret;1: .long 0xd058f4c5"), nil},
		"clang's jump table": {testlibs.MacIntel, "lea 1f(%rip),%rax;ret;1: .long -59, -158;popcnt %eax,%eax", []string{"popcnt"}},
	} {
		if got := scan(t, assemble(t, c.target, c.code)).Beyond(nil); !slices.Equal(got, c.want) {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

// GNU ld derives the image's base from the file's name, so any bytes can turn up in these pointers.
func TestConstructorListsAreNotCounted(t *testing.T) {
	for _, base := range []string{"0x362620000", "0x3c5c50000", "0x3c4c40000"} {
		if got := scan(t, assemble(t, testlibs.Windows, "ret", "-Wl,--image-base="+base)).Beyond(nil); len(got) > 0 {
			t.Errorf("at %s: %q", base, got)
		}
	}
}

func FuzzScan(f *testing.F) {
	testlibs.AddDamaged(
		f,
		[]byte(
			"\x48\x8d\x05\x01\x00\x00\x00\xc3\xc5\xff\xff\xff\x66\x66\x0f\x38\x00\xc1\x62\xf1\x74\x48\x58\x94\x24\x01\x02\x03\x04\x8b\x8c\x82\x30\x00\x00\x00",
		),
		500,
	)
	f.Fuzz(func(t *testing.T, code []byte) {
		usage := Usage{}
		counts := new(tally)
		scanX86(code, 0, nil, counts)
		scanX86(code, 0, []uint64{3, 1 << 40}, counts)
		counts.addTo(usage)
		scanArm64(code, 0, usage)
		for feature, use := range usage {
			if use.Address >= uint64(len(code)) {
				t.Fatalf("%s is found at %d, past the end", feature, use.Address)
			}
		}
	})
}
