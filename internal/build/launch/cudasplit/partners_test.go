package cudasplit

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

// Two compilers' names for a static k<&op, int64_t>, where op is static too.
const (
	clangName = "_ZL1kIXadL_ZL2opfEExEvPT0_c1P"
	nvccName  = "_Z1kIXadL_ZN25_INTERNAL_394d688f_4_k_cu2opEfEElEvPT0_c1P"
)

const ptx = `.version 9.0
.global .align 4 .b8 table[16] = {1, 0, 0, 0};
.extern .shared .align 16 .b8 scratch[];
.func helper(
	.param .b64 helper_param_0
)
{
	.param .b32 call_param;
}
.entry NAME(
	.param .u64 .ptr .align 1 NAME_param_0,
	.param .u8 NAME_param_1,
	.param .align 8 .b8 NAME_param_2[24]
)
.maxntid 256, 1, 1
{
	ret;
}
.visible .entry plain()
{
}
`

func imageOf(t *testing.T, target string, edits ...string) split.Code {
	text := strings.NewReplacer(edits...).Replace(strings.ReplaceAll(ptx, "NAME", nvccName))
	symbols, err := parseDeclarations(declarationsOf([]byte(text)))
	if err != nil {
		t.Fatal(err)
	}
	return split.Code{Target: target, Symbols: symbols}
}

func host() []split.Registration {
	return []split.Registration{
		{
			Name: clangName,
			Symbol: split.Symbol{
				Kernel: true,
				Fields: []split.Field{{Size: 8}, {Offset: 8, Size: 1}, {Offset: 16, Size: 24}},
			},
		},
		{Name: "plain", Symbol: split.Symbol{Kernel: true}},
		{Name: "_ZL5table", Symbol: split.Symbol{Fields: []split.Field{{Size: 16}}}},
	}
}

func TestPartnersAcrossCompilers(t *testing.T) {
	partners, err := split.FindPartners(host(), []split.Code{imageOf(t, "sm_86"), imageOf(t, "compute_90")})
	if want := map[string]string{
		clangName:   nvccName,
		"plain":     "plain",
		"_ZL5table": "table",
	}; err != nil ||
		!maps.Equal(partners, want) {
		t.Errorf("got %v, %v", partners, err)
	}
}

func TestMismatchesAreNamed(t *testing.T) {
	for _, c := range []struct{ old, edited, says string }{
		{"EElEv", "EEiEv", "kernel k<&op, long> has no partner in the device code for sm_90"},
		{"[24]", "[16]", "parameter 3 has 24 bytes at offset 16 on the host and 16 bytes at offset 16 on sm_90, in kernel k<&op, long>"},
		{".align 8", ".align 4", "and 24 bytes at offset 12 on sm_90"},
		{"plain()", "plain(\n\t.param .u32 n\n)", "kernel plain has 0 parameters on the host and 1 on sm_90"},
		{"table[16]", "table[32]", "device variable table has 16 bytes on the host and 32 on sm_90"},
	} {
		_, err := split.FindPartners(host(), []split.Code{imageOf(t, "sm_86"), imageOf(t, "sm_90", c.old, c.edited)})
		testkit.WantError(t, err, c.says)
	}
}

func TestOverloadsGoByTheirParameters(t *testing.T) {
	kernels := func(names ...string) []split.Code {
		symbols := map[string]split.Symbol{}
		for _, name := range names {
			symbols[name] = split.Symbol{Kernel: true}
		}
		return []split.Code{{Target: "sm_90", Symbols: symbols}}
	}
	kernel := func(name string) split.Registration {
		return split.Registration{Name: name, Symbol: split.Symbol{Kernel: true}}
	}
	partners, err := split.FindPartners(
		[]split.Registration{kernel("_ZL1fPx"), kernel("_ZL1fPi")},
		kernels("_Z1fPl", "_Z1fPi"),
	)
	if got := fmt.Sprint(partners); err != nil || got != "map[_ZL1fPi:_Z1fPi _ZL1fPx:_Z1fPl]" {
		t.Errorf("got %s, %v", got, err)
	}
	_, err = split.FindPartners([]split.Registration{kernel("_ZL1fPx")}, kernels("_Z1fPl", "_Z1fPx"))
	testkit.WantError(t, err, "kernel f has 2 partners")
	_, err = split.FindPartners([]split.Registration{kernel("_ZL1fPx"), kernel("_ZL1fPi")}, kernels("_Z1fPl"))
	testkit.WantError(t, err, "the same partner")
}

func TestTheHostsTargetsMustBeTheFatbins(t *testing.T) {
	j := &job{Job: &split.Job{Scratch: t.TempDir()}}
	built := func(name, number string) *image {
		return &image{
			name:   name,
			fatbin: testlibs.Fatbin(name),
			target: &virtualTarget{preprocess: split.Command{"-D" + arch + "=" + number}},
		}
	}
	images := []*image{built("sm_120a", "1200"), built("compute_75", "750"), built("sm_75", "750")}
	if err := j.writeFatbin(images, "750,1200"); err != nil {
		t.Error(err)
	}
	testkit.WantError(t, j.writeFatbin(images, "750,860,1200"), "750,860,1200", "sm_120a, compute_75, sm_75")
	images[0].fatbin = testlibs.Fatbin("sm_120")
	testkit.WantError(t, j.writeFatbin(images, "750,1200"), "is for sm_120, ")
}
