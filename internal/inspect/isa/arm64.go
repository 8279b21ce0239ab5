package isa

import "encoding/binary"

// armForms are encodings narrow enough that data among the code is unlikely to match.
// SVE and SME are known by the instructions that set up their use.
// Runtime libraries hold others behind checks of their own.
var armForms = []struct {
	mask, bits uint32
	feature    string
}{
	{0x9fe0fc00, 0x0e809400, "dotprod"}, // sdot, udot
	{0x9fc0f400, 0x0f80e000, "dotprod"}, // the same by element
	{0xdfe0fc00, 0x4e80a400, "i8mm"},    // smmla, ummla
	{0xffe0fc00, 0x4e80ac00, "i8mm"},    // usmmla
	{0xbfe0fc00, 0x0e809c00, "i8mm"},    // usdot
	{0xffe00c00, 0x1ee00800, "fp16"},    // scalar arithmetic
	{0x9f60c400, 0x0e400400, "fp16"},    // vector arithmetic
	{0xff3efc10, 0x2518e000, "sve"},     // ptrue
	{0xff20e400, 0x25200400, "sve"},     // whilelt, whilelo and their like
	{0xfffffbff, 0xd503437f, "sme"},     // smstart
}

func scanArm64(code []byte, address uint64, usage Usage) {
	for at := 0; at+4 <= len(code); at += 4 {
		word := binary.LittleEndian.Uint32(code[at:])
		for _, form := range armForms {
			if word&form.mask == form.bits {
				usage.add(form.feature, Use{1, address + uint64(at)})
			}
		}
	}
}
