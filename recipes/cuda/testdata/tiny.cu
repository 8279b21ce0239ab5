// Stands for ggml-cuda's sources: it launches a kernel and calls ggml, cudart, cuBLAS and the driver. It registers no backend.
#include "ggml-backend.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <nvml.h>

struct shape {
    int64_t rows;
    float3 scale;
};

static __device__ float table[4];

static __device__ float twice(float x) { return 2 * x; }

// Its name holds a static function and an int64_t, both of which nvcc and clang spell differently.
template <float (*op)(float), typename T> static __global__ void apply(T * x, char tag, shape s) {
    x[threadIdx.x] = op(table[tag] * s.scale.z) + s.rows;
}

extern "C" GGML_BACKEND_API void * ggml_backend_init(void) {
    GGML_ASSERT(ggml_type_size(GGML_TYPE_F32) == sizeof(float));
    cublasHandle_t handle;
    int64_t * x;
    if (cuInit(0) == CUDA_SUCCESS && cudaMalloc(&x, 32 * sizeof *x) == cudaSuccess && cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS) {
        cudaMemcpyToSymbol(table, &handle, sizeof handle);
        apply<twice><<<3, 32, 64>>>(x, 2, shape{1LL << 40, {0, 0, 0.5f}});
    }
    return nullptr;
}
