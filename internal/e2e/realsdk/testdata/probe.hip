// A stand-in for the HIP module that uses the same libraries.
#include <hip/hip_runtime.h>
#include <hipblas/hipblas.h>

#include <cstdint>
#include <stdexcept>

#include "ggml-backend.h"

extern "C" GGML_BACKEND_API void *ggml_backend_init() { throw std::runtime_error("thrown in the module"); }

struct shape {
    int64_t rows;
    float scale;
};

static __device__ float table[4];

// Its name holds an int64_t, which is long on Linux and long long on Windows.
template <typename T> static __global__ void fill(T *values, char tag, shape s) {
    values[threadIdx.x] = table[tag] * s.scale + s.rows;
}

extern "C" GGML_BACKEND_API int probe_launch(int64_t *values, hipblasHandle_t *handle) {
    GGML_ASSERT(ggml_type_size(GGML_TYPE_F32) == sizeof(float));
    (void) hipMemcpyToSymbol(HIP_SYMBOL(table), values, sizeof table);
    fill<<<3, 32, 64>>>(values, 2, shape{1LL << 40, 0.5f});
    return hipblasCreate(handle);
}
