#include "builtin.h"

#include <new>

namespace ggmlpack::blas {
namespace {

cublasStatus_t status_of(cudaError_t error) {
    return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

// These are the real types among cublasGemmEx's combinations, less the pedantic and the emulated ones.
bool has_supported_types(const Gemm &call, cublasMath_t math) {
    const cudaDataType input = call.a.type;
    const cudaDataType output = call.c.type;
    if (call.b.type != input) {
        return false;
    }
    if (call.compute == CUBLAS_COMPUTE_16F) {
        return input == CUDA_R_16F && output == CUDA_R_16F;
    }
    if (input == CUDA_R_32F) {
        // The kernels round float to TF32, so the caller must have allowed that, as ggml does.
        const bool allows_tf32 = call.compute == CUBLAS_COMPUTE_32F_FAST_TF32 ||
                                 (call.compute == CUBLAS_COMPUTE_32F && math == CUBLAS_TF32_TENSOR_OP_MATH);
        return allows_tf32 && output == CUDA_R_32F;
    }
    const bool is_narrow = input == CUDA_R_16F || input == CUDA_R_16BF;
    return is_narrow && call.compute == CUBLAS_COMPUTE_32F && (output == input || output == CUDA_R_32F);
}

bool has_valid_sizes(const Gemm &call) {
    if (call.m < 0 || call.n < 0 || call.k < 0 || call.batch < 0) {
        return false;
    }
    const int a_rows = call.transa == CUBLAS_OP_N ? call.m : call.k;
    const int b_rows = call.transb == CUBLAS_OP_N ? call.k : call.n;
    return call.a.leading >= a_rows && call.b.leading >= b_rows && call.c.leading >= call.m;
}

float scalar_at(const void *address, cublasComputeType_t compute) {
    if (compute == CUBLAS_COMPUTE_16F) {
        return __half2float(*static_cast<const __half *>(address));
    }
    return *static_cast<const float *>(address);
}

} // namespace

cublasStatus_t create(cublasHandle_t *handle) {
    int device = 0;
    int multiprocessors = 0;
    bool is_served = false;
    if (cudaGetDevice(&device) != cudaSuccess ||
        cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device) != cudaSuccess ||
        can_multiply(&is_served) != cudaSuccess) {
        return CUBLAS_STATUS_NOT_INITIALIZED;
    }
    if (!is_served) {
        return CUBLAS_STATUS_ARCH_MISMATCH;
    }
    *handle = reinterpret_cast<cublasHandle_t>(new (std::nothrow) Handle{multiprocessors});
    return *handle != nullptr ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

cublasStatus_t gemm(cublasHandle_t handle, const Gemm &call) {
    const Handle &state = *own(handle);
    if (!has_valid_sizes(call)) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    if (!has_supported_types(call, state.math)) {
        return CUBLAS_STATUS_NOT_SUPPORTED;
    }
    if (call.m == 0 || call.n == 0 || call.batch == 0) {
        return CUBLAS_STATUS_SUCCESS;
    }
    // C by columns is its transpose by rows, and that is the product of the transposes in the other order.
    Product product = {};
    product.left = call.b;
    product.right = call.a;
    product.output = call.c;
    product.left_by_rows = call.transb == CUBLAS_OP_N;
    product.right_by_rows = call.transa == CUBLAS_OP_N;
    product.half_sums = call.compute == CUBLAS_COMPUTE_16F;
    product.rows = call.n;
    product.columns = call.m;
    product.batch = call.batch;
    product.alpha = scalar_at(call.alpha, call.compute);
    product.beta = scalar_at(call.beta, call.compute);
    // With an alpha of 0, the inputs need not be valid.
    product.depth = product.alpha == 0 ? 0 : call.k;
    return status_of(multiply(product, state.multiprocessors, state.stream));
}

cublasStatus_t trsm(cublasHandle_t handle, const TriangularSystem &system) {
    if (system.rows < 0 || system.columns < 0 || system.batch < 0 || system.triangle.leading < system.columns ||
        system.values.leading < system.rows) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    if (system.rows == 0 || system.columns == 0 || system.batch == 0) {
        return CUBLAS_STATUS_SUCCESS;
    }
    return status_of(solve(system, own(handle)->stream));
}

// ggml prints this before it aborts.
const char *describe(cublasStatus_t status) {
    switch (status) {
    case CUBLAS_STATUS_SUCCESS:
        return "success";
    case CUBLAS_STATUS_ARCH_MISMATCH:
        return "this card runs code for a target below sm_80, which needs cuBLAS; put cuBLAS beside the CUDA module";
    case CUBLAS_STATUS_NOT_SUPPORTED:
        return "the CUDA module cannot make this call without cuBLAS; put cuBLAS beside it, or build with "
               "`cublas: bundled`";
    case CUBLAS_STATUS_INVALID_VALUE:
        return "a matrix has an invalid size";
    case CUBLAS_STATUS_ALLOC_FAILED:
        return "out of memory";
    default:
        return "the CUDA runtime failed in the module's built-in BLAS";
    }
}

} // namespace ggmlpack::blas
