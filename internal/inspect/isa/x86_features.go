package isa

// among reports whether the opcode lies in one of the ranges, each given by its first and last value.
func (in *instruction) among(bounds ...byte) bool {
	for i := 0; i < len(bounds); i += 2 {
		if in.opcode >= bounds[i] && in.opcode <= bounds[i+1] {
			return true
		}
	}
	return false
}

// feature returns the extension that an instruction belongs to, or "" if it runs on any x86-64 or is no
// part of any level.
// That leaves out rdrand, xbegin, xgetbv, AES and SHA, which C++ runtimes hold behind checks of their own,
// and tzcnt, which compilers emit for every CPU because older ones take it for bsf.
func (in *instruction) feature() string {
	switch {
	case in.table == 0 || in.table > 6:
		return ""
	case in.encoding == evex:
		return in.evexFeature()
	case in.encoding == vex:
		return in.vexFeature()
	case in.table == 1:
		return in.twoByteFeature()
	case in.table > 1:
		return in.threeByteFeature()
	}
	return ""
}

func (in *instruction) twoByteFeature() string {
	switch {
	case in.prefix == prefixF3 && in.opcode == 0xb8:
		return "popcnt"
	case in.prefix == prefixF3 && in.opcode == 0xbd:
		return "lzcnt"
	case in.prefix >= prefixF3 && in.among(0x12, 0x12, 0x16, 0x16),
		in.prefix != noPrefix && in.among(0x7c, 0x7d, 0xd0, 0xd0, 0xf0, 0xf0):
		return "sse3"
	}
	return ""
}

func (in *instruction) threeByteFeature() string {
	if in.table == 3 {
		switch {
		case in.opcode == 0x0f:
			return "ssse3"
		case in.among(0x60, 0x63):
			return "sse4.2"
		case in.among(0x08, 0x42):
			return "sse4.1"
		}
		return ""
	}
	switch {
	case in.among(0x00, 0x0b, 0x1c, 0x1e):
		return "ssse3"
	case in.opcode == 0x37, in.prefix == prefixF2 && in.among(0xf0, 0xf1):
		return "sse4.2"
	case in.among(0x10, 0x41):
		return "sse4.1"
	case in.among(0xf0, 0xf1):
		return "movbe"
	}
	return ""
}

func (in *instruction) vexFeature() string {
	switch in.table {
	case 1:
		switch {
		case in.among(0x41, 0x4b, 0x90, 0x93, 0x98, 0x99):
			return "avx512f" // mask registers
		case in.long && in.among(0x60, 0x6d, 0x70, 0x76, 0xd1, 0xe5, 0xe8, 0xef, 0xf1, 0xfe):
			return "avx2"
		}
	case 2:
		return in.vex38Feature()
	case 3:
		switch {
		case in.opcode == 0x1d:
			return "f16c"
		case in.opcode == 0xf0:
			return "bmi2"
		case in.among(0x30, 0x33):
			return "avx512f"
		case in.among(0x00, 0x02, 0x38, 0x39, 0x46, 0x46), in.long && in.among(0x0e, 0x0f, 0x42, 0x42, 0x4c, 0x4c):
			return "avx2"
		}
	default:
		return ""
	}
	return "avx"
}

func (in *instruction) vex38Feature() string {
	switch {
	case in.opcode == 0x13:
		return "f16c"
	case in.among(0x96, 0x9f, 0xa6, 0xaf, 0xb6, 0xbf):
		return "fma"
	case in.among(0xf2, 0xf3), in.opcode == 0xf7 && in.prefix == noPrefix:
		return "bmi"
	case in.among(0xf5, 0xf7):
		return "bmi2"
	case in.among(0x50, 0x53) && in.prefix == prefix66:
		return "avxvnni"
	case in.among(0x50, 0x51):
		return "avxvnniint8"
	case in.among(0x49, 0x49, 0x4b, 0x4b):
		return "amx-tile"
	case in.opcode == 0x5c:
		return "amx-bf16"
	case in.opcode == 0x5e:
		return "amx-int8"
	case in.among(0x16, 0x16, 0x36, 0x36, 0x45, 0x47, 0x58, 0x5a, 0x78, 0x79, 0x8c, 0x8e, 0x90, 0x93),
		in.long && in.among(0x00, 0x0b, 0x1c, 0x1e, 0x20, 0x2b, 0x30, 0x40),
		in.among(0x18, 0x19) && in.modRM>>6 == 3: // a broadcast from a register
		return "avx2"
	}
	return "avx"
}

// evexFeature counts VL, BW, DQ and CD as avx512f, as every level has all five or none.
func (in *instruction) evexFeature() string {
	switch {
	case in.table == 5 || in.table == 6:
		return "avx512fp16"
	case in.table == 3 && in.among(0x70, 0x73):
		return "avx512vbmi2"
	case in.table != 2:
	case in.prefix >= prefixF3 && in.among(0x52, 0x52, 0x72, 0x72):
		return "avx512bf16"
	case in.prefix != prefix66:
	case in.among(0x50, 0x53):
		return "avx512vnni"
	case in.opcode == 0x83, !in.wide && in.among(0x75, 0x75, 0x7d, 0x7d, 0x8d, 0x8d):
		return "avx512vbmi"
	case in.among(0x62, 0x63, 0x70, 0x73):
		return "avx512vbmi2"
	case in.among(0x54, 0x54, 0x8f, 0x8f):
		return "avx512bitalg"
	case in.opcode == 0x55:
		return "avx512vpopcntdq"
	case in.among(0xb4, 0xb5):
		return "avx512ifma"
	}
	return "avx512f"
}
