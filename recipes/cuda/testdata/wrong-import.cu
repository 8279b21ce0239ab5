// Calls a function of cuBLAS that the built-in BLAS lacks.
#include <cublas_v2.h>

cublasStatus_t dot(cublasHandle_t handle, const float *x, float *result) {
    return cublasSdot(handle, 4, x, 1, x, 1, result);
}
