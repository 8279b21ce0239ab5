// Chooses a kernel for a matrix product, and launches it.
#include "kernels.h"

#include <climits>

// No kernel's name or parameter holds one of CUTLASS's types. So clang, which compiles the host half for Windows,
// need not read CUTLASS.
#ifdef __NVCC__
#include "tile.cuh"
#endif

namespace ggmlpack::blas {

enum class Path {
    // Loads one element at a time, so it takes any matrix.
    unaligned,
    // These load 16 bytes at a time.
    small_tiles,
    large_tiles,
};

constexpr __host__ __device__ int bytes_of(cudaDataType type) { return type == CUDA_R_32F ? 4 : 2; }

// How many steps' inputs a block holds at once.
constexpr __host__ __device__ int stages_of(Path path, cudaDataType input) {
    switch (path) {
    case Path::unaligned:
        // From 3 stages on, CUTLASS loads at least 4 bytes at a time. With 2, it would round float to half.
        return bytes_of(input) == 2 ? 2 : 3;
    case Path::small_tiles:
        return 4;
    default:
        return 3;
    }
}

// All that tells one kernel from another.
template <Path path, cudaDataType input_type, cudaDataType sum_type, bool left_rows, bool right_rows> struct Method {
    static constexpr cudaDataType input = input_type;
    static constexpr cudaDataType sum = sum_type;
    static constexpr bool left_by_rows = left_rows;
    static constexpr bool right_by_rows = right_rows;
    static constexpr bool aligned = path != Path::unaligned;

    static constexpr int threads = 128;
    // A tile is square.
    static constexpr int size = path == Path::large_tiles ? 128 : 64;
    // How much of the depth one step covers.
    static constexpr int step_bytes = aligned ? 128 : 64;
    static constexpr int stages = stages_of(path, input);
    // The largest is 96 KiB. sm_86, sm_89 and sm_120 allow 99.
    static constexpr int shared_bytes = (path == Path::small_tiles ? 4 : 3) * 2 * size * step_bytes;
};

static __host__ __device__ int64_t tiles_in(int length, int size) { return (int64_t(length) + size - 1) / size; }

// Tells whether 16-byte loads fit each row or column, given that they fit the first element.
static __host__ __device__ bool has_aligned_shape(const Product &product) {
    const int left_length = product.left_by_rows ? product.depth : product.rows;
    const int right_length = product.right_by_rows ? product.columns : product.depth;
    const int all = left_length | right_length | product.left.leading | product.right.leading;
    return all % (16 / bytes_of(product.left.type)) == 0;
}

static __host__ __device__ bool is_aligned(const void *address) {
    return reinterpret_cast<uintptr_t>(address) % 16 == 0;
}

// A block leaves its tile alone if the matrices are for the other kind of kernel: aligned, or not.
template <class M>
__global__ void __launch_bounds__(M::threads) multiply_tiles([[maybe_unused]] const Product product) {
#if __CUDA_ARCH__ >= 800
    extern __shared__ __align__(16) char shared[];
    using Input = typename Tile<M>::Input;

    // The rows vary fastest, so that blocks which read the same weights run together.
    const unsigned row_tiles = tiles_in(product.rows, M::size);
    const unsigned column_tiles = tiles_in(product.columns, M::size);
    const int first_row = blockIdx.x % row_tiles * M::size;
    const int first_column = blockIdx.x / row_tiles % column_tiles * M::size;
    const int matrix = blockIdx.x / row_tiles / column_tiles;

    Input *left = matrix_at<Input>(product.left, matrix);
    Input *right = matrix_at<Input>(product.right, matrix);
    const bool aligned = has_aligned_shape(product) && is_aligned(left) && is_aligned(right);
    if (aligned == M::aligned) {
        auto &storage = *reinterpret_cast<typename Tile<M>::Shared *>(shared);
        Tile<M>{product, storage, matrix, first_row, first_column}.run(left, right);
    }
#elif defined(__CUDA_ARCH__)
    __trap();
#endif
}

static int64_t count_tiles(const Product &product, int size) {
    return tiles_in(product.rows, size) * tiles_in(product.columns, size) * product.batch;
}

template <class M> static cudaError_t launch(const Product &product, cudaStream_t stream) {
    const int64_t blocks = count_tiles(product, M::size);
    if (blocks > INT_MAX) {
        return cudaErrorInvalidConfiguration;
    }
    const cudaError_t error =
        cudaFuncSetAttribute(multiply_tiles<M>, cudaFuncAttributeMaxDynamicSharedMemorySize, M::shared_bytes);
    if (error != cudaSuccess) {
        return error;
    }
    multiply_tiles<M><<<unsigned(blocks), M::threads, M::shared_bytes, stream>>>(product);
    return cudaGetLastError();
}

template <Path path, cudaDataType input> static cudaError_t launch_any(const Product &product, cudaStream_t stream) {
    if (product.left_by_rows && product.right_by_rows) {
        return launch<Method<path, input, CUDA_R_32F, true, true>>(product, stream);
    }
    if (product.left_by_rows) {
        return launch<Method<path, input, CUDA_R_32F, true, false>>(product, stream);
    }
    if (product.right_by_rows) {
        return launch<Method<path, input, CUDA_R_32F, false, true>>(product, stream);
    }
    return launch<Method<path, input, CUDA_R_32F, false, false>>(product, stream);
}

// For MUL_MAT's layout, in which both inputs run along the depth. Nearly all of ggml's work has it.
template <cudaDataType input, cudaDataType sum>
static cudaError_t launch_usual(const Product &product, int multiprocessors, cudaStream_t stream) {
    using Small = Method<Path::small_tiles, input, sum, true, false>;
    using Large = Method<Path::large_tiles, input, sum, true, false>;
    const bool fills_tiles = product.rows > Small::size && product.columns > Small::size;
    const bool fills_device = 2 * count_tiles(product, Large::size) >= multiprocessors;
    return fills_tiles && fills_device ? launch<Large>(product, stream) : launch<Small>(product, stream);
}

template <cudaDataType input>
static cudaError_t launch_aligned(const Product &product, int multiprocessors, cudaStream_t stream) {
    if (!product.left_by_rows || product.right_by_rows) {
        return launch_any<Path::small_tiles, input>(product, stream);
    }
    if constexpr (input == CUDA_R_16F) {
        if (product.half_sums) {
            return launch_usual<input, CUDA_R_16F>(product, multiprocessors, stream);
        }
    }
    return launch_usual<input, CUDA_R_32F>(product, multiprocessors, stream);
}

// The host cannot see the addresses in a list.
static bool all_start_aligned(const Matrices &matrices) {
    return !matrices.is_list && is_aligned(matrices.data) && matrices.stride * bytes_of(matrices.type) % 16 == 0;
}

// Where only some matrices of a batch may be aligned, both kinds of kernel run, and each takes its own.
template <cudaDataType input>
static cudaError_t launch_all(const Product &product, int multiprocessors, cudaStream_t stream) {
    if (has_aligned_shape(product)) {
        const cudaError_t error = launch_aligned<input>(product, multiprocessors, stream);
        if (error != cudaSuccess || (all_start_aligned(product.left) && all_start_aligned(product.right))) {
            return error;
        }
    }
    return launch_any<Path::unaligned, input>(product, stream);
}

cudaError_t multiply(const Product &product, int multiprocessors, cudaStream_t stream) {
    switch (product.left.type) {
    case CUDA_R_16F:
        return launch_all<CUDA_R_16F>(product, multiprocessors, stream);
    case CUDA_R_16BF:
        return launch_all<CUDA_R_16BF>(product, multiprocessors, stream);
    default:
        return launch_all<CUDA_R_32F>(product, multiprocessors, stream);
    }
}

// The card's own capability would not tell: a new card also runs PTX that was compiled for an old one.
cudaError_t can_multiply(bool *answer) {
    using Any = Method<Path::small_tiles, CUDA_R_16F, CUDA_R_16F, true, false>;
    cudaFuncAttributes attributes = {};
    const cudaError_t error = cudaFuncGetAttributes(&attributes, multiply_tiles<Any>);
    *answer = attributes.ptxVersion >= 80;
    return error;
}

} // namespace ggmlpack::blas
