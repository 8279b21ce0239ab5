// Makes module.c a module that uses cuBLAS if the process has it.
#include <dlfcn.h>

const char *ggmlpack_blas(void) { return dlopen("libcublas.so.13", RTLD_NOW | RTLD_NOLOAD) ? "cublas" : "built-in"; }
