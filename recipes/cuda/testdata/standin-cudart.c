// Stands for cudart and the driver in the built-in BLAS's calls. It prints each product that is launched.
// The variable PTX_VERSION says which target the card's code was compiled for.
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    unsigned x, y, z;
} dim3;

typedef struct {
    const void *data;
    int type, leading;
    long long stride;
    char is_list;
} Matrices;

typedef struct {
    Matrices left, right, output;
    char left_by_rows, right_by_rows, half_sums;
    int rows, columns, depth, batch;
} Product;

// The start of cudaFuncAttributes.
typedef struct {
    size_t sizes[3];
    int threads, registers, ptx_version;
} Attributes;

static dim3 grid, block;
static size_t shared;

int cuInit(void) { return 100; }
void *__cudaRegisterFatBinary(void *wrapper) { return wrapper; }
void __cudaRegisterFatBinaryEnd(void) {}
void __cudaUnregisterFatBinary(void) {}
void __cudaRegisterVar(void) {}
void __cudaRegisterFunction(void) {}
int __cudaGetKernel(void) { return 0; }
int cudaGetDevice(void) { return 0; }
int cudaGetLastError(void) { return 0; }
int cudaFuncSetAttribute(void) { return 0; }

int cudaDeviceGetAttribute(int *value) {
    *value = 100;
    return 0;
}

int cudaFuncGetAttributes(Attributes *attributes) {
    attributes->ptx_version = atoi(getenv("PTX_VERSION"));
    return 0;
}

int __cudaPushCallConfiguration(dim3 g, dim3 b, size_t s) {
    grid = g;
    block = b;
    shared = s;
    return 0;
}

int __cudaPopCallConfiguration(dim3 *g, dim3 *b, size_t *s, void **stream) {
    *g = grid;
    *b = block;
    *s = shared;
    *stream = 0;
    return 0;
}

int cudaLaunchKernel(const void *function, dim3 g, dim3 b, void **arguments) {
    const Product *p = arguments[0];
    printf("%u blocks for %d of %dx%dx%d, stride %lld\n", g.x, p->batch, p->columns, p->rows, p->depth,
           p->right.stride);
    return 0;
}

int __cudaLaunchKernel(const void *function, dim3 g, dim3 b, void **arguments) {
    return cudaLaunchKernel(function, g, b, arguments);
}
