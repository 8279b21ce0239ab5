// An OpenCL driver with one Intel GPU that ggml would accept.
#include <string.h>

int clGetPlatformIDs(int size, void **platforms, int *count) { return *count = 1, 0; }
int clGetDeviceIDs(void *platform, long type, int size, void **devices, int *count) { return *count = 1, 0; }

int clGetDeviceInfo(void *device, int what, long size, void *value, long *written) {
    if (what == 0x1000) *(long *)value = 4;
    if (what == 0x1001) *(int *)value = 0x8086;
    if (what == 0x102b) strcpy(value, "Iris");
    if (what == 0x1030) strcpy(value, "cl_khr_fp16");
    if (what == 0x103d) strcpy(value, "OpenCL C 2.0");
    return 0;
}
