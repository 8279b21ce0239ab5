// An OpenCL layer that lets ggml's OpenCL backend, which takes only GPUs, run on Intel's runtime for the CPU.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch driver, layer;

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices, cl_uint *count) {
    if (type == CL_DEVICE_TYPE_GPU) type = CL_DEVICE_TYPE_CPU;
    return driver.clGetDeviceIDs(platform, type, room, devices, count);
}

static cl_int describe(cl_device_id device, cl_device_info what, size_t room, void *value, size_t *size) {
    // ggml looks for "Intel" in the name, which is otherwise the processor's.
    if (what == CL_DEVICE_NAME) what = CL_DEVICE_VENDOR;
    cl_int status = driver.clGetDeviceInfo(device, what, room, value, size);
    if (status == CL_SUCCESS && value && what == CL_DEVICE_TYPE) *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    return status;
}

// With relaxed mathematics, this runtime lacks some functions of half floats.
static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void (*notify)(cl_program, void *), void *user) {
    char *words = strdup(options ? options : ""), *rest = words, *strict = calloc(strlen(words) + 2, 1);
    for (char *word; (word = strsep(&rest, " "));) {
        if (strstr(word, "relaxed-math") || strstr(word, "unsafe-math")) continue;
        strcat(strcat(strict, word), " ");
    }
    cl_int status = driver.clBuildProgram(program, count, devices, strict, notify, user);
    free(strict);
    free(words);
    return status;
}

cl_int clGetLayerInfo(cl_layer_info what, size_t room, void *value, size_t *size) {
    if (what != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    if (value) *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    if (size) *size = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *below, cl_uint *own_entries, const cl_icd_dispatch **own) {
    size_t size = entries * sizeof(void *);
    if (size > sizeof driver) size = sizeof driver;
    memcpy(&driver, below, size);
    layer = driver;
    layer.clGetDeviceIDs = get_devices;
    layer.clGetDeviceInfo = describe;
    layer.clBuildProgram = build;
    *own = &layer;
    *own_entries = size / sizeof(void *);
    return CL_SUCCESS;
}
