// clang is told to launch kernels in HIP's old way. These declarations lead from there to the calls that it makes today.
#include <hip/hip_runtime_api.h>

extern "C" {
hipError_t hipConfigureCall(dim3 grid, dim3 block, size_t shared, hipStream_t stream) asm("__hipPushCallConfiguration");

// The calls of these two are written into the compiled module.
__attribute__((used)) inline int ggmlpack_set_argument(void ** arguments, size_t index, void * argument) {
    arguments[index] = argument;
    return 0;
}

__attribute__((used)) inline int ggmlpack_launch(const void * kernel, void ** arguments) {
    dim3 grid, block;
    size_t shared;
    hipStream_t stream;
    hipError_t error = __hipPopCallConfiguration(&grid, &block, &shared, &stream);
    return error != hipSuccess ? error : hipLaunchKernel(kernel, grid, block, arguments, shared, stream);
}
}
