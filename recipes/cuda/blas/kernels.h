// The kernels that stand in for cuBLAS. They know nothing of its API.
#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>

#include <cstdint>

namespace ggmlpack::blas {

// A batch of matrices. Distances are in elements.
struct Matrices {
    // The first matrix, or with is_list, an array on the device with the address of each.
    const void *data;
    cudaDataType type;
    // From one stored row or column to the next.
    int leading;
    // From one matrix to the next, unless is_list.
    int64_t stride;
    bool is_list;
};

// output = alpha * left * right + beta * output. left is rows x depth, and right is depth x columns.
// The output is stored by rows, and is not read if beta is 0.
struct Product {
    Matrices left, right, output;
    bool left_by_rows, right_by_rows;
    // Allows sums in half precision, which GeForce cards compute at twice the rate.
    bool half_sums;
    int rows, columns, depth, batch;
    float alpha, beta;
};

// Solves X * triangle = alpha * values, and leaves X in values. triangle is upper, and columns x columns.
// Both are lists of float matrices that are stored by columns.
struct TriangularSystem {
    Matrices triangle, values;
    int rows, columns, batch;
    float alpha;
};

// Tells whether the code that the current device runs was compiled with the instructions that multiply needs.
cudaError_t can_multiply(bool *answer);

// The inputs are both half, both bfloat16, or both float, which is rounded to TF32. The output is any of the three.
cudaError_t multiply(const Product &product, int multiprocessors, cudaStream_t stream);

cudaError_t solve(const TriangularSystem &system, cudaStream_t stream);

} // namespace ggmlpack::blas
