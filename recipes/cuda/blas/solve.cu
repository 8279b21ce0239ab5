// Solves triangular systems by substitution, in full single precision.
#include "kernels.h"

namespace ggmlpack::blas {

// Rows do not depend on each other, so each thread solves one.
static __global__ void solve_rows(const TriangularSystem system) {
    const int64_t thread = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
    const int64_t matrix = thread / system.rows;
    if (matrix >= system.batch) {
        return;
    }
    const float *triangle = static_cast<const float *const *>(system.triangle.data)[matrix];
    float *row = static_cast<float *const *>(system.values.data)[matrix] + thread % system.rows;
    const int64_t step = system.values.leading;
    for (int column = 0; column < system.columns; column++) {
        const float *factors = triangle + int64_t(column) * system.triangle.leading;
        float rest = system.alpha * row[column * step];
#pragma unroll 8
        for (int known = 0; known < column; known++) {
            rest -= row[known * step] * factors[known];
        }
        // ggml compiles with -use_fast_math, under which the operator only approximates.
        row[column * step] = __fdiv_rn(rest, factors[column]);
    }
}

cudaError_t solve(const TriangularSystem &system, cudaStream_t stream) {
    const int threads = 64;
    const int64_t blocks = (int64_t(system.rows) * system.batch + threads - 1) / threads;
    solve_rows<<<unsigned(blocks), threads, 0, stream>>>(system);
    return cudaGetLastError();
}

} // namespace ggmlpack::blas
