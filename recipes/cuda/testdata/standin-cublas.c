// Stands for cuBLAS and cuBLASLt in product.cu's calls. It prints the product that reaches it.
#include <stdio.h>

int cublasCreate_v2(void) { return 0; }
int cublasSetMathMode(void) { return 0; }
const char *cublasGetStatusString(int status) { return status == 0 ? "NVIDIA's success" : "NVIDIA's failure"; }

int cublasSgemmStridedBatched(void *handle, int transa, int transb, int m, int n, int k, float *alpha, void *a, int lda,
                              long long stride_a, void *b, int ldb, long long stride_b, float *beta, void *c, int ldc,
                              long long stride_c, int batch) {
    printf("cuBLAS has %d of %dx%dx%d, stride %lld\n", batch, m, n, k, stride_a);
    return 0;
}

int cublasLtMatmulAlgoGetHeuristic(void *handle, void *operation, void *a, void *b, void *c, void *d, void *preference,
                                   int wanted, void *results, int *count) {
    *count = wanted;
    return 0;
}
