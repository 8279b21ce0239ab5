// NVIDIA's own cuBLAS, where there is one. The choice is made once, so all handles of a process are of one kind.
#pragma once

#include <cublas_v2.h>

namespace ggmlpack::blas {

bool has_nvidia();

// Returns a function of cuBLAS or cuBLASLt, or null.
void *nvidia_function(const char *name);

template <class... Arguments> cublasStatus_t call_nvidia(void *function, Arguments... arguments) {
    if (function == nullptr) {
        return CUBLAS_STATUS_NOT_SUPPORTED;
    }
    return reinterpret_cast<cublasStatus_t (*)(Arguments...)>(function)(arguments...);
}

} // namespace ggmlpack::blas

// Hands the call to NVIDIA's function of the same name, and returns its result. Without cuBLAS it does nothing.
// The arguments must be the enclosing function's own parameters, since their types become the prototype.
#define RETURN_IF_FORWARDED(...)                                                                                       \
    if (ggmlpack::blas::has_nvidia()) {                                                                                \
        static void *const function = ggmlpack::blas::nvidia_function(__func__);                                       \
        return ggmlpack::blas::call_nvidia(function, __VA_ARGS__);                                                     \
    }
