// Stands for amdhip64_7.dll on a machine with no GPU. It checks what a module registers, and prints a launch.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    unsigned x, y, z;
} dim3;

typedef struct {
    unsigned magic, version;
    const char *bundle;
} Wrapper;

// An entry of an offload bundle's table. Its ID follows it.
typedef struct {
    uint64_t offset, size, id_size;
} Entry;

static const char magic[] = "__CLANG_OFFLOAD_BUNDLE__";
static int bundles, kernels, variables;

static void fail(const char *what, const char *name) {
    printf("%s: %s\n", what, name);
    exit(1);
}

static int holds(const char *code, size_t size, const char *name) {
    size_t length = strlen(name) + 1;
    for (const char *end = code + size - length; (code = memchr(code, name[0], end - code)); code++) {
        if (memcmp(code, name, length) == 0) return 1;
    }
    return 0;
}

// As the real runtime would at a launch, it looks for the name in the code of each target.
static void find(const Wrapper *wrapper, const char *name) {
    const char *at = wrapper->bundle + strlen(magic);
    uint64_t count;
    memcpy(&count, at, sizeof count);
    at += sizeof count;
    if (count < 2) fail("no device code", name);
    while (count--) {
        Entry entry;
        memcpy(&entry, at, sizeof entry);
        at += sizeof entry + entry.id_size;
        if (entry.size > 0 && !holds(wrapper->bundle + entry.offset, entry.size, name)) fail("not in the device code", name);
    }
}

const void *__hipRegisterFatBinary(const Wrapper *wrapper) {
    if (memcmp(wrapper->bundle, magic, strlen(magic)) != 0 || (uintptr_t) wrapper->bundle % 4096) fail("no aligned bundle", "");
    bundles++;
    return wrapper;
}

void __hipRegisterFunction(const Wrapper *wrapper, void *handle, char *function, const char *name) {
    char descriptor[8192];
    snprintf(descriptor, sizeof descriptor, "%s.kd", name);
    find(wrapper, descriptor);
    kernels++;
}

void __hipRegisterVar(const Wrapper *wrapper, void *shadow, char *variable, const char *name) {
    find(wrapper, name);
    variables++;
}

void __hipUnregisterFatBinary(void) {}

int hipGetDeviceCount(int *count) {
    printf("registered %d kernels and %d variables in %d bundles\n", kernels, variables, bundles);
    *count = 0;
    return 100;
}

const char *hipGetErrorString(void) { return "no device"; }

static dim3 grid, block;
static size_t shared;

int __hipPushCallConfiguration(dim3 g, dim3 b, size_t s) {
    grid = g;
    block = b;
    shared = s;
    return 0;
}

int __hipPopCallConfiguration(dim3 *g, dim3 *b, size_t *s, void **stream) {
    *g = grid;
    *b = block;
    *s = shared;
    *stream = 0;
    return 0;
}

// Only the kernel of probe.hip gets here.
int hipLaunchKernel(const void *kernel, dim3 g, dim3 b, void **arguments, size_t s) {
    const struct {
        int64_t rows;
        float scale;
    } *shape = arguments[2];
    printf("fill<<<%u, %u, %zu>>>(%lld, %d, {%lld, %g})\n", g.x, b.x, s, *(long long *) arguments[0], *(char *) arguments[1],
           (long long) shape->rows, shape->scale);
    return 0;
}
