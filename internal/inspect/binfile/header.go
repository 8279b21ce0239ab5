package binfile

// Segment is a range of the file that the loader maps: an ELF or Mach-O segment.
type Segment struct {
	// Name is set in a Mach-O file.
	Name                         string
	Offset, Address, Size, Align uint64
	Write, Execute               bool
}

// Header holds what a system's loader checks before it runs any of a file.
type Header struct {
	Segments []Segment
	// Malformed tells of a field that the file's own loader rejects, though the rest can be read.
	Malformed string
	// Executable is set where the header says that the file is a program, whatever it is named.
	Executable bool
	// Signature is the code signature of a PE or Mach-O file.
	Signature Section

	// ELF only. NoStackSegment means that the file does not say what kind of stack it needs.
	ExecutableStack, NoStackSegment, NoSectionTable bool
	TextRelocations, PackedRelocations, NoDlopen    bool
	// InitialExec says that code reaches the file's thread-local data at a fixed offset, and
	// IndirectFunctions that it has resolvers to run. In a glibc file they are read only if ThreadData
	// exceeds [SpareThreadData].
	InitialExec, IndirectFunctions bool
	ThreadData                     uint64
	// X86Level is the x86-64 level, from 2 to 4, that the file tells glibc to insist on.
	X86Level int

	// PE only. Checksum and SignatureEntry are the offsets of the two header fields that a signature leaves out.
	FixedAddress, MustBeSigned bool
	Checksum, SignatureEntry   int64

	// Mach-O only. Start is where this architecture begins in a fat file.
	Bundle, NoUUID, UnprotectedConstants bool
	SDK                                  string
	Start                                int64
	// FunctionStarts is the list of where functions begin.
	FunctionStarts Section
}

// SpareThreadData is how many bytes glibc keeps free in each thread for the initial-exec data of libraries
// that are opened later.
const SpareThreadData = 1664
