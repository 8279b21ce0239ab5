// One thread block's tile of a product, on CUTLASS's kernels for sm_80 and later.
#pragma once

#include <cutlass/gemm/threadblock/default_mma.h>

#include <type_traits>

#include "kernels.h"

namespace ggmlpack::blas {

template <cudaDataType type>
using Element = std::conditional_t<type == CUDA_R_16F, cutlass::half_t,
                                   std::conditional_t<type == CUDA_R_16BF, cutlass::bfloat16_t, float>>;

template <bool by_rows>
using Layout = std::conditional_t<by_rows, cutlass::layout::RowMajor, cutlass::layout::ColumnMajor>;

template <class T, int width> struct alignas(sizeof(T) * width) Pack {
    T at[width];
};

template <class T> __device__ T *matrix_at(const Matrices &matrices, int index) {
    void *data = const_cast<void *>(matrices.data);
    if (matrices.is_list) {
        return static_cast<T **>(data)[index];
    }
    return static_cast<T *>(data) + index * matrices.stride;
}

// Method is one of those in multiply.cu.
template <class Method> struct Tile {
    using Input = Element<Method::input>;
    using Sum = Element<Method::sum>;
    using LeftLayout = Layout<Method::left_by_rows>;
    using RightLayout = Layout<Method::right_by_rows>;

    static constexpr int size = Method::size;
    static constexpr int step = Method::step_bytes / sizeof(Input);
    static constexpr int elements_per_load = Method::aligned ? 16 / sizeof(Input) : 1;

    using Mma = typename cutlass::gemm::threadblock::DefaultMma<
        Input, LeftLayout, elements_per_load, Input, RightLayout, elements_per_load, Sum, cutlass::layout::RowMajor,
        cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80, cutlass::gemm::GemmShape<size, size, step>,
        cutlass::gemm::GemmShape<size / 2, size / 2, step>, cutlass::gemm::GemmShape<16, 8, 32 / sizeof(Input)>,
        Method::stages, cutlass::arch::OpMultiplyAdd>::ThreadblockMma;

    // The sums pass through shared memory, so that a warp writes neighbouring elements whatever the output's
    // type and alignment. The padding spreads the rows over the banks.
    static constexpr int pitch = size + 8;
    union Shared {
        typename Mma::SharedStorage inputs;
        Sum sums[size * pitch];
    };
    static_assert(sizeof(Shared) <= Method::shared_bytes);
    static_assert(Mma::WarpCount::kCount * 32 == Method::threads);

    const Product &product;
    Shared &shared;
    int matrix, first_row, first_column;

    __device__ void compute_sums(Input *left, Input *right) const {
        const int thread = threadIdx.x;
        const int warp = cutlass::canonical_warp_idx_sync();
        const int lane = thread % 32;
        typename Mma::IteratorA left_tiles(LeftLayout(product.left.leading), left, {product.rows, product.depth},
                                           thread, {first_row, 0});
        typename Mma::IteratorB right_tiles(RightLayout(product.right.leading), right, {product.depth, product.columns},
                                            thread, {0, first_column});
        typename Mma::FragmentC sums;
        sums.clear();
        Mma mma(shared.inputs, thread, warp, lane);
        mma(cutlass::ceil_div(product.depth, step), sums, left_tiles, right_tiles, sums);
        __syncthreads();

        typename Mma::Operator::IteratorC warp_tile({shared.sums, cutlass::layout::RowMajor(pitch)}, lane);
        warp_tile.add_tile_offset({warp % Mma::WarpCount::kM, warp / Mma::WarpCount::kM});
        warp_tile.store(sums);
        __syncthreads();
    }

    // Each thread writes `width` neighbouring elements at a time.
    template <int width, class Output> __device__ void write_packs(Output *tile) const {
        constexpr int threads_per_row = size / width;
        static_assert(Method::threads % threads_per_row == 0);
        const int column = threadIdx.x % threads_per_row * width;
        if (column >= product.columns - first_column) {
            return;
        }
        const int rows = min(size, product.rows - first_row);
#pragma unroll 4
        for (int row = threadIdx.x / threads_per_row; row < rows; row += Method::threads / threads_per_row) {
            const auto sums = *reinterpret_cast<Pack<Sum, width> *>(&shared.sums[row * pitch + column]);
            Output *first = tile + row * int64_t(product.output.leading) + column;
            auto &target = *reinterpret_cast<Pack<Output, width> *>(first);
            Pack<Output, width> values = {};
            if (product.beta != 0) {
                values = target;
            }
#pragma unroll
            for (int i = 0; i < width; i++) {
                values.at[i] = Output(product.alpha * float(sums.at[i]) + product.beta * float(values.at[i]));
            }
            target = values;
        }
    }

    template <class Output> __device__ void write_sums() const {
        const int leading = product.output.leading;
        Output *tile = matrix_at<Output>(product.output, matrix) + first_row * int64_t(leading) + first_column;
        if ((product.columns | leading) % 4 == 0 && reinterpret_cast<uintptr_t>(tile) % sizeof(Pack<Output, 4>) == 0) {
            write_packs<4>(tile);
        } else {
            write_packs<1>(tile);
        }
    }

    __device__ void run(Input *left, Input *right) const {
        compute_sums(left, right);
        switch (product.output.type) {
        case CUDA_R_16F:
            return write_sums<cutlass::half_t>();
        case CUDA_R_16BF:
            return write_sums<cutlass::bfloat16_t>();
        default:
            return write_sums<float>();
        }
    }
};

} // namespace ggmlpack::blas
