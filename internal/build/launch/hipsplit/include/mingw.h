// Two of ROCm's headers test for MSVC where they mean Windows, whose long has 32 bits. They are read first, that way.
#define _MSC_VER 1900
#include <hip/amd_detail/host_defines.h>
#undef _MSC_VER

#include <hip/amd_detail/device_library_decls.h>

#define _MSC_VER 1900
#include <hip/amd_detail/amd_warp_functions.h>
#undef _MSC_VER
