#include "cpu.h"

#if defined(__x86_64__) || defined(_M_X64)

#include <array>
#include <cstdint>

#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cpuid.h>
#endif
#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

namespace ggmlpack {
namespace {

enum Register { eax, ebx, ecx, edx };

// The bits of XCR0 that the system sets when it saves a feature's registers.
constexpr uint64_t no_state = 0;
constexpr uint64_t avx_state = 0x6;
constexpr uint64_t avx512_state = 0xe6;
constexpr uint64_t amx_state = 0x60000;

struct Feature {
    const char *name;
    unsigned leaf, subleaf;
    Register result;
    int bit;
    uint64_t state;
};

// From CPUID in Intel's Software Developer's Manual.
constexpr Feature features[] = {
    {"sse4.2", 1, 0, ecx, 20, no_state},
    {"fma", 1, 0, ecx, 12, avx_state},
    {"avx", 1, 0, ecx, 28, avx_state},
    {"f16c", 1, 0, ecx, 29, avx_state},
    {"avx2", 7, 0, ebx, 5, avx_state},
    {"bmi2", 7, 0, ebx, 8, no_state},
    {"avxvnni", 7, 1, eax, 4, avx_state},
    {"avx512f", 7, 0, ebx, 16, avx512_state},
    {"avx512dq", 7, 0, ebx, 17, avx512_state},
    {"avx512cd", 7, 0, ebx, 28, avx512_state},
    {"avx512bw", 7, 0, ebx, 30, avx512_state},
    {"avx512vl", 7, 0, ebx, 31, avx512_state},
    {"avx512vbmi", 7, 0, ecx, 1, avx512_state},
    {"avx512vnni", 7, 0, ecx, 11, avx512_state},
    {"avx512bf16", 7, 1, eax, 5, avx512_state},
    {"amx-tile", 7, 0, edx, 24, amx_state},
    {"amx-int8", 7, 0, edx, 25, amx_state},
};

std::array<unsigned, 4> cpuid(unsigned leaf, unsigned subleaf) {
    std::array<unsigned, 4> result = {};
#ifdef _MSC_VER
    __cpuidex(reinterpret_cast<int *>(result.data()), int(leaf), int(subleaf));
#else
    __cpuid_count(leaf, subleaf, result[eax], result[ebx], result[ecx], result[edx]);
#endif
    return result;
}

uint64_t saved_state() {
    constexpr unsigned osxsave = 1u << 27;
    if (!(cpuid(1, 0)[ecx] & osxsave)) return 0;
#ifdef _MSC_VER
    return _xgetbv(0);
#else
    unsigned low = 0, high = 0;
    // Without volatile, the compiler may run it before the test above.
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
#ifdef __APPLE__
    // macOS turns the AVX-512 state on when a thread first uses it.
    int avx512 = 0;
    size_t size = sizeof avx512;
    if (sysctlbyname("hw.optional.avx512f", &avx512, &size, nullptr, 0) == 0 && avx512) low |= avx512_state;
#endif
    return low;
#endif
}

bool is_present(const Feature &feature) {
    if (cpuid(0, 0)[eax] < feature.leaf) return false;
    if (feature.subleaf > 0 && cpuid(feature.leaf, 0)[eax] < feature.subleaf) return false;
    return cpuid(feature.leaf, feature.subleaf)[feature.result] >> feature.bit & 1;
}

bool is_enabled(const Feature &feature) { return (saved_state() & feature.state) == feature.state; }

} // namespace

bool may_use_feature(const std::string &name) {
    for (const Feature &feature : features) {
        if (name == feature.name) return is_present(feature) && is_enabled(feature);
    }
    return false;
}

bool scores_are_safe() {
    for (const Feature &feature : features) {
        // ggml asks the system for AMX before it uses it.
        if (feature.state != amx_state && is_present(feature) && !is_enabled(feature)) return false;
    }
    return true;
}

} // namespace ggmlpack

#else

bool ggmlpack::may_use_feature(const std::string &) { return true; }

bool ggmlpack::scores_are_safe() { return true; }

#endif
