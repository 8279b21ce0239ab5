package shim

import (
	"debug/pe"
	"encoding/binary"
	"strings"
)

// PE returns a module for GGML_BACKEND_PATH, which ggml opens after its search: on Windows, nothing can stand in for a
// ggml.dll beside the program. When ggml asks for its score, it takes what the search found off the registry and
// loads the modules but the last. It then passes for that last one. The modules' folders must be on PATH.
func PE(arch, libggml string, modules []string) []byte {
	m := &image{arch: arch, windows: true}
	m.put([page]byte{})
	var imports []uint32
	bind := func(library, function string) (slot int) {
		name := m.text(library[strings.LastIndexByte(library, '\\')+1:])
		hint := m.align(2)
		m.text("\x00\x00" + function)
		lookup := m.align(8)
		m.put([]uint64{uint64(hint), 0, uint64(hint), 0})
		imports = append(imports, uint32(lookup), 0, 0, uint32(name), uint32(lookup+16))
		return lookup + 16
	}
	count := bind(libggml, "ggml_backend_reg_count")
	get := bind(libggml, "ggml_backend_reg_get")
	unload := bind(libggml, "ggml_backend_unload")
	load := bind(libggml, "ggml_backend_load")
	var paths []int
	var last int
	for _, module := range modules {
		// Importing a module keeps it in memory, should the search have found and started it.
		paths = append(paths, m.text(module))
		last = bind(module, "ggml_backend_init")
	}
	m.align(4)
	importTable := m.put(imports, [5]uint32{})

	code := m.align(page)
	score := m.enter()
	m.unloadAll(count, get, unload)
	for _, path := range paths[:len(paths)-1] {
		m.callWith(load, path)
	}
	m.put(map[string]any{"amd64": []byte{0xb8, 1, 0, 0, 0}, "arm64": uint32(0x52800020)}[arch]) // the score is 1
	m.leave()
	initialise := m.enter()
	m.call(last)
	m.leave()
	own := m.text("shim")
	initName := m.text("ggml_backend_init")
	scoreName := m.text("ggml_backend_score")
	m.align(4)
	tables := uint32(
		m.put([]uint32{uint32(initialise), uint32(score), uint32(initName), uint32(scoreName)}, []uint16{0, 1}),
	)
	exports := m.put([]uint32{0, 0, 0, uint32(own), 1, 2, 2, tables, tables + 8, tables + 16})
	end := m.align(page)
	return m.finishPE(
		[16]pe.DataDirectory{
			{VirtualAddress: uint32(exports), Size: 40},
			{VirtualAddress: uint32(importTable), Size: uint32(4*len(imports) + 20)},
		},
		section(".idata", page, code, pe.IMAGE_SCN_CNT_INITIALIZED_DATA|pe.IMAGE_SCN_MEM_WRITE),
		section(".text", code, end, pe.IMAGE_SCN_CNT_CODE|pe.IMAGE_SCN_MEM_EXECUTE),
	)
}

// ForwardingDLL returns a DLL without code, whose one export stands for another DLL's.
func ForwardingDLL(arch, name, export, target string) []byte {
	m := &image{arch: arch, windows: true}
	m.put([page]byte{})
	own := uint32(m.text(name))
	exportAt := uint32(m.text(export))
	targetAt := uint32(m.align(4) + 52)
	// The directory is followed by its three tables of one entry each. An export that points into it is a forward.
	at := uint32(m.Len())
	m.put([]uint32{0, 0, 0, own, 1, 1, 1, at + 40, at + 44, at + 48, targetAt, exportAt, 0}, []byte(target+"\x00"))
	directory := pe.DataDirectory{VirtualAddress: at, Size: uint32(m.Len()) - at}
	return m.finishPE([16]pe.DataDirectory{directory},
		section(".edata", page, m.align(page), pe.IMAGE_SCN_CNT_INITIALIZED_DATA))
}

const page = 0x1000

func section(name string, from, to int, flags uint32) (s pe.SectionHeader32) {
	copy(s.Name[:], name)
	s.VirtualAddress = uint32(from)
	s.PointerToRawData = uint32(from)
	s.VirtualSize = uint32(to - from)
	s.SizeOfRawData = uint32(to - from)
	s.Characteristics = pe.IMAGE_SCN_MEM_READ | flags
	return s
}

// finishPE writes the headers into the image's first page.
func (m *image) finishPE(directories [16]pe.DataDirectory, sections ...pe.SectionHeader32) []byte {
	var head image
	head.put([60]byte{'M', 'Z'}, uint32(64), []byte("PE\x00\x00"),
		pe.FileHeader{
			Machine:              map[string]uint16{"amd64": pe.IMAGE_FILE_MACHINE_AMD64, "arm64": pe.IMAGE_FILE_MACHINE_ARM64}[m.arch],
			NumberOfSections:     uint16(len(sections)),
			SizeOfOptionalHeader: uint16(binary.Size(pe.OptionalHeader64{})),
			Characteristics:      pe.IMAGE_FILE_EXECUTABLE_IMAGE | pe.IMAGE_FILE_LARGE_ADDRESS_AWARE | pe.IMAGE_FILE_DLL,
		},
		pe.OptionalHeader64{
			Magic:                       0x20b,
			ImageBase:                   0x1_8000_0000,
			SectionAlignment:            page,
			FileAlignment:               page,
			SizeOfImage:                 uint32(m.Len()),
			SizeOfHeaders:               page,
			MajorOperatingSystemVersion: 6,
			MajorSubsystemVersion:       6,
			MinorSubsystemVersion:       2,
			Subsystem:                   pe.IMAGE_SUBSYSTEM_WINDOWS_CUI,
			DllCharacteristics:          pe.IMAGE_DLLCHARACTERISTICS_NX_COMPAT | pe.IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE,
			NumberOfRvaAndSizes:         16,
			DataDirectory:               directories,
		}, sections)
	copy(m.Bytes(), head.Bytes())
	return m.Bytes()
}

// unloadAll is: while (count() != 0) unload(get(0)).
func (m *image) unloadAll(count, get, unload int) {
	m.call(count)
	if m.arch == "arm64" {
		m.put([]uint32{0xb40000e0, 0xd2800000}) // cbz x0, out; mov x0, 0
		m.call(get)
		m.call(unload)
		m.put(uint32(0x17fffff8)) // b start
		return
	}
	m.put([]byte{0x85, 0xc0, 0x74, 19, 0x31, 0xc9}) // test eax, eax; jz out; xor ecx, ecx
	m.call(get)
	m.put([]byte{0x48, 0x89, 0xc1}) // mov rcx, rax
	m.call(unload)
	m.put([]byte{0xeb, 256 - 29}) // jmp start
}
