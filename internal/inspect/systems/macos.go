package systems

import (
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
)

// macOSAdditions gives the release of macOS that brought a symbol, by globs of its name as Mach-O spells it.
// It covers the parts of the system that ggml and the projects around it call.
var macOSAdditions = []struct {
	since   string
	symbols base.Globs
}{
	// Metal and Core ML
	{"11.0", classes(`MTLBinaryArchiveDescriptor MTLBlitPassDescriptor MTLComputePassDescriptor MTLFunctionDescriptor
		MTLLinkedFunctions MTLCommandBufferDescriptor MPSGraph*`)},
	{"12.0", classes(`MTLFunctionStitching* MTLStitchedLibraryDescriptor`)},
	{"13.0", classes(`MTLIOCommandQueueDescriptor MTLMeshRenderPipelineDescriptor MTLFX* MLModelAsset`)},
	{"14.0", classes(`MLCPUComputeDevice MLGPUComputeDevice MLNeuralEngineComputeDevice`)},
	{"14.4", classes(`MLComputePlan* MLModelStructure* MLOptimizationHints`)},
	{"15.0", classes(`MTLResidencySetDescriptor MTLLogStateDescriptor MTLCommandQueueDescriptor MLState`)},
	{"26.0", classes(`MTL4* MTLTensor* MTLResourceViewPoolDescriptor MTLTextureViewDescriptor`)},

	// Accelerate
	{"13.3", base.ParseGlobs(`*$NEWLAPACK*`)},
	{"15.0", base.ParseGlobs(`_BLASSetThreading _BLASGetThreading _BNNSGraph*`)},

	// libc++: filesystem; waiting on atomics; file streams; to_chars for floats; pmr; exception_ptr; hashing
	{"10.15", base.ParseGlobs(`__ZN*St3__14__fs10filesystem*`)},
	{"11.0", base.ParseGlobs(`__ZNSt3__120__libcpp_atomic_wait* __ZNSt3__123__libcpp_atomic_monitor*
		__ZNSt3__123__cxx_atomic_notify_*`)},
	{"12.0", base.ParseGlobs(`__ZT[TV]NSt3__114basic_[io]fstream* __ZN*St3__113basic_filebuf*`)},
	{"13.3", base.ParseGlobs(`__ZNSt3__18to_chars* __ZNSt3__122__libcpp_verbose_abort*`)},
	{"14.0", base.ParseGlobs(`__Z*St3__13pmr*`)},
	{"15.0", base.ParseGlobs(`___cxa_init_primary_exception __ZNSt13exception_ptr31__from_native_exception_pointer*`)},
	{"26.0", base.ParseGlobs(`__ZNSt3__113__hash_memory*`)},

	// libSystem
	{"10.15", base.ParseGlobs(`_aligned_alloc _timespec_get ____chkstk_darwin`)},
	{"11.0", base.ParseGlobs(`_preadv _pwritev _pthread_jit_write_protect_np _os_workgroup_*`)},
	{"13.0", base.ParseGlobs(`_mkfifoat _mknodat _freadlink`)},
	{"14.4", base.ParseGlobs(`_os_sync_wait_on_address* _os_sync_wake_by_address_*`)},
	{"15.0", base.ParseGlobs(`_os_unfair_lock_lock_with_flags`)},
	{"15.4", base.ParseGlobs(`_strchrnul`)},
}

func classes(list string) base.Globs {
	names := base.ParseGlobs(list)
	for i := range names {
		names[i] = "_objc_*class_$_" + names[i]
	}
	return names
}

// MacOSSince returns the release of macOS that brought a symbol, or "" if that is long ago or not known.
// library is the import that the symbol is bound to, if any.
func MacOSSince(symbol, library string) string {
	unboundClass := library == "" && strings.HasPrefix(symbol, "_OBJC_")
	if !InBaseline(Darwin, library) && !unboundClass {
		return ""
	}
	for _, addition := range macOSAdditions {
		if addition.symbols.Match(symbol) {
			return addition.since
		}
	}
	return ""
}
