// The functions of cuBLAS that ggml calls. The build hides their names inside the module.
#include "builtin.h"
#include "nvidia.h"

using namespace ggmlpack::blas;

extern "C" {

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    RETURN_IF_FORWARDED(handle)
    return create(handle);
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    RETURN_IF_FORWARDED(handle)
    delete own(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
    RETURN_IF_FORWARDED(handle, stream)
    own(handle)->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    RETURN_IF_FORWARDED(handle, mode)
    own(handle)->math = mode;
    return CUBLAS_STATUS_SUCCESS;
}

// The built-in kernels need no workspace.
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t size) {
    RETURN_IF_FORWARDED(handle, workspace, size)
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status) {
    void *function = has_nvidia() ? nvidia_function(__func__) : nullptr;
    return function != nullptr ? reinterpret_cast<decltype(&describe)>(function)(status) : describe(status);
}

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n,
                              int k, const float *alpha, const float *A, int lda, const float *B, int ldb,
                              const float *beta, float *C, int ldc) {
    RETURN_IF_FORWARDED(handle, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc)
    const Matrices a = strided(A, CUDA_R_32F, lda);
    const Matrices b = strided(B, CUDA_R_32F, ldb);
    const Matrices c = strided(C, CUDA_R_32F, ldc);
    return gemm(handle, {transa, transb, m, n, k, alpha, a, b, beta, c, 1, CUBLAS_COMPUTE_32F});
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                                         int m, int n, int k, const float *alpha, const float *A, int lda,
                                         long long strideA, const float *B, int ldb, long long strideB,
                                         const float *beta, float *C, int ldc, long long strideC, int batchCount) {
    RETURN_IF_FORWARDED(handle, transa, transb, m, n, k, alpha, A, lda, strideA, B, ldb, strideB, beta, C, ldc, strideC,
                        batchCount)
    const Matrices a = strided(A, CUDA_R_32F, lda, strideA);
    const Matrices b = strided(B, CUDA_R_32F, ldb, strideB);
    const Matrices c = strided(C, CUDA_R_32F, ldc, strideC);
    return gemm(handle, {transa, transb, m, n, k, alpha, a, b, beta, c, batchCount, CUBLAS_COMPUTE_32F});
}

cublasStatus_t cublasSgemmBatched(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m,
                                  int n, int k, const float *alpha, const float *const Aarray[], int lda,
                                  const float *const Barray[], int ldb, const float *beta, float *const Carray[],
                                  int ldc, int batchCount) {
    RETURN_IF_FORWARDED(handle, transa, transb, m, n, k, alpha, Aarray, lda, Barray, ldb, beta, Carray, ldc, batchCount)
    const Matrices a = listed(Aarray, CUDA_R_32F, lda);
    const Matrices b = listed(Barray, CUDA_R_32F, ldb);
    const Matrices c = listed(Carray, CUDA_R_32F, ldc);
    return gemm(handle, {transa, transb, m, n, k, alpha, a, b, beta, c, batchCount, CUBLAS_COMPUTE_32F});
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n,
                            int k, const void *alpha, const void *A, cudaDataType Atype, int lda, const void *B,
                            cudaDataType Btype, int ldb, const void *beta, void *C, cudaDataType Ctype, int ldc,
                            cublasComputeType_t computeType, cublasGemmAlgo_t algo) {
    RETURN_IF_FORWARDED(handle, transa, transb, m, n, k, alpha, A, Atype, lda, B, Btype, ldb, beta, C, Ctype, ldc,
                        computeType, algo)
    const Matrices a = strided(A, Atype, lda);
    const Matrices b = strided(B, Btype, ldb);
    const Matrices c = strided(C, Ctype, ldc);
    return gemm(handle, {transa, transb, m, n, k, alpha, a, b, beta, c, 1, computeType});
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                                          int m, int n, int k, const void *alpha, const void *A, cudaDataType Atype,
                                          int lda, long long strideA, const void *B, cudaDataType Btype, int ldb,
                                          long long strideB, const void *beta, void *C, cudaDataType Ctype, int ldc,
                                          long long strideC, int batchCount, cublasComputeType_t computeType,
                                          cublasGemmAlgo_t algo) {
    RETURN_IF_FORWARDED(handle, transa, transb, m, n, k, alpha, A, Atype, lda, strideA, B, Btype, ldb, strideB, beta, C,
                        Ctype, ldc, strideC, batchCount, computeType, algo)
    const Matrices a = strided(A, Atype, lda, strideA);
    const Matrices b = strided(B, Btype, ldb, strideB);
    const Matrices c = strided(C, Ctype, ldc, strideC);
    return gemm(handle, {transa, transb, m, n, k, alpha, a, b, beta, c, batchCount, computeType});
}

cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m,
                                   int n, int k, const void *alpha, const void *const Aarray[], cudaDataType Atype,
                                   int lda, const void *const Barray[], cudaDataType Btype, int ldb, const void *beta,
                                   void *const Carray[], cudaDataType Ctype, int ldc, int batchCount,
                                   cublasComputeType_t computeType, cublasGemmAlgo_t algo) {
    RETURN_IF_FORWARDED(handle, transa, transb, m, n, k, alpha, Aarray, Atype, lda, Barray, Btype, ldb, beta, Carray,
                        Ctype, ldc, batchCount, computeType, algo)
    const Matrices a = listed(Aarray, Atype, lda);
    const Matrices b = listed(Barray, Btype, ldb);
    const Matrices c = listed(Carray, Ctype, ldc);
    return gemm(handle, {transa, transb, m, n, k, alpha, a, b, beta, c, batchCount, computeType});
}

cublasStatus_t cublasStrsmBatched(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,
                                  cublasOperation_t trans, cublasDiagType_t diag, int m, int n, const float *alpha,
                                  const float *const A[], int lda, float *const B[], int ldb, int batchCount) {
    RETURN_IF_FORWARDED(handle, side, uplo, trans, diag, m, n, alpha, A, lda, B, ldb, batchCount)
    if (side != CUBLAS_SIDE_RIGHT || uplo != CUBLAS_FILL_MODE_UPPER || trans != CUBLAS_OP_N ||
        diag != CUBLAS_DIAG_NON_UNIT) {
        return CUBLAS_STATUS_NOT_SUPPORTED;
    }
    return trsm(handle, {listed(A, CUDA_R_32F, lda), listed(B, CUDA_R_32F, ldb), m, n, batchCount, *alpha});
}

} // extern "C"
