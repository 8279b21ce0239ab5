// Stands for ggml-cuda's calls of cuBLAS and cuBLASLt. The addresses are never read, as stand-ins take the calls.
#include "ggml-backend.h"

#include <cublasLt.h>
#include <cublas_v2.h>

#include <cstdio>

extern "C" GGML_BACKEND_API void multiply(void) {
    const float one = 1;
    const float zero = 0;
    float *const matrix = reinterpret_cast<float *>(4096);
    cublasHandle_t handle = nullptr;
    cublasStatus_t status = cublasCreate(&handle);
    if (status == CUBLAS_STATUS_SUCCESS) {
        const auto product = [&] {
            return cublasSgemmStridedBatched(handle, CUBLAS_OP_T, CUBLAS_OP_N, 200, 70, 32, &one, matrix, 32, 1LL << 40,
                                             matrix, 32, 0, &zero, matrix, 200, 14000, 3);
        };
        printf("in full precision: %s\n", cublasGetStatusString(product()));
        cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH);
        status = product();
    }
    printf("product: %s\n", cublasGetStatusString(status));
    int algorithms = -1;
    cublasLtMatmulAlgoGetHeuristic(nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, 1, nullptr,
                                   &algorithms);
    printf("%d algorithms for FP8\n", algorithms);
}
