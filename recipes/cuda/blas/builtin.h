// cuBLAS's meaning of a call, carried out with the module's own kernels. What they cannot do is refused.
#pragma once

#include <cublas_v2.h>

#include "kernels.h"

namespace ggmlpack::blas {

// What a cublasHandle_t points to when NVIDIA's library is not in use.
struct Handle {
    int multiprocessors = 0;
    cudaStream_t stream = nullptr;
    cublasMath_t math = CUBLAS_DEFAULT_MATH;
};

inline Handle *own(cublasHandle_t handle) { return reinterpret_cast<Handle *>(handle); }

// The arguments of any GEMM, under cuBLAS's names. Matrices are stored by columns.
struct Gemm {
    cublasOperation_t transa, transb;
    int m, n, k;
    const void *alpha;
    Matrices a, b;
    const void *beta;
    Matrices c;
    int batch;
    cublasComputeType_t compute;
};

inline Matrices strided(const void *first, cudaDataType type, int leading, int64_t stride = 0) {
    return {first, type, leading, stride, false};
}

inline Matrices listed(const void *addresses, cudaDataType type, int leading) {
    return {addresses, type, leading, 0, true};
}

cublasStatus_t create(cublasHandle_t *handle);
cublasStatus_t gemm(cublasHandle_t handle, const Gemm &call);
cublasStatus_t trsm(cublasHandle_t handle, const TriangularSystem &system);
const char *describe(cublasStatus_t status);

} // namespace ggmlpack::blas
