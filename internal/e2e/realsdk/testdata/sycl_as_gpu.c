// Preloaded, this lets ggml's SYCL backend, which takes only GPUs, run on a machine whose one device is the CPU.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

// This is sycl::device::is_gpu. oneMKL and oneDNN get the truth, as their code for GPUs does not run here.
bool is_gpu(const void *device) __asm__("_ZNK4sycl3_V16device6is_gpuEv");
bool is_gpu(const void *device) {
    Dl_info caller;
    return dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libggml-sycl");
}
