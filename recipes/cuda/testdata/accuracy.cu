// Checks the functions of ../blas against double precision, through cuBLAS's API. It needs a card of sm_80 or later.
#include <cublas_v2.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

extern "C" const char *ggmlpack_blas(void);

#define MUST(call)                                                                                                     \
    if (const int status = (call)) {                                                                                   \
        std::printf("%s gave %d\n", #call, status);                                                                    \
        std::exit(1);                                                                                                  \
    }

static std::mt19937 seeded(1);
static cublasHandle_t handle;
static int cases, failures;

static int pick(std::vector<int> choices) { return choices[seeded() % choices.size()]; }

// A batch of matrices by columns. Every element between and around them is NaN, so a stray read or write shows.
template <class T> struct Batch {
    int rows, columns, count, leading, first;
    int64_t stride;
    std::vector<T> host;
    T *device = nullptr;
    T **list = nullptr;

    Batch(int rows, int columns, int count, bool aligned) : rows(rows), columns(columns), count(count) {
        leading = std::max(rows, 1) + (aligned ? pick({0, 8}) : pick({0, 0, 1, 8}));
        first = aligned ? 64 : pick({64, 64, 65, 68});
        stride = int64_t(leading) * columns + (aligned ? 0 : pick({0, 1, 4}));
        host.assign(first + stride * count + 64, T(NAN));
        MUST(cudaMalloc(&device, host.size() * sizeof(T)))
        std::vector<T *> addresses;
        for (int matrix = 0; matrix < count; matrix++) {
            addresses.push_back(start() + matrix * stride);
        }
        MUST(cudaMalloc(&list, count * sizeof(T *)))
        MUST(cudaMemcpy(list, addresses.data(), count * sizeof(T *), cudaMemcpyDefault))
    }
    ~Batch() {
        cudaFree(device);
        cudaFree(list);
    }
    T *start() const { return device + first; }
    int64_t index(int matrix, int row, int column) const {
        return first + matrix * stride + int64_t(column) * leading + row;
    }
    double at(int matrix, int row, int column) const { return float(host[index(matrix, row, column)]); }
    template <class F> void each(F visit) {
        for (int matrix = 0; matrix < count; matrix++) {
            for (int column = 0; column < columns; column++) {
                for (int row = 0; row < rows; row++) {
                    visit(matrix, row, column);
                }
            }
        }
    }
    void randomise(float scale = 1) {
        std::uniform_real_distribution<float> values(-scale, scale);
        each([&](int matrix, int row, int column) { host[index(matrix, row, column)] = T(values(seeded)); });
    }
    void upload() { MUST(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyDefault)) }
    void download() { MUST(cudaMemcpy(host.data(), device, host.size() * sizeof(T), cudaMemcpyDefault)) }
};

// Returns the largest error relative to the typical result, or NaN if anything outside the matrices was written.
template <class T> static double error_of(Batch<T> &result, const std::vector<double> &expected) {
    result.download();
    double largest = 0;
    double squares = 1e-60;
    size_t next = 0;
    result.each([&](int matrix, int row, int column) {
        const double error = std::abs(result.at(matrix, row, column) - expected[next]);
        largest = std::isnan(error) ? INFINITY : std::max(largest, error);
        squares += expected[next] * expected[next];
        next++;
    });
    size_t written = 0;
    for (const T &value : result.host) {
        written += !std::isnan(float(value));
    }
    return written == expected.size() ? largest / std::sqrt(squares / expected.size()) : NAN;
}

template <class T> constexpr cudaDataType type_of = sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_16BF;
template <> constexpr cudaDataType type_of<half> = CUDA_R_16F;

enum Form { single, strided, listed };

struct Shape {
    int m, n, k, batch;
    cublasOperation_t transa, transb;
    Form form;
    bool aligned;
};

static void call(const Shape &s, float alpha, Batch<float> &a, Batch<float> &b, float beta, Batch<float> &c) {
    if (s.form == single) {
        MUST(cublasSgemm(handle, s.transa, s.transb, s.m, s.n, s.k, &alpha, a.start(), a.leading, b.start(), b.leading,
                         &beta, c.start(), c.leading))
    } else if (s.form == strided) {
        MUST(cublasSgemmStridedBatched(handle, s.transa, s.transb, s.m, s.n, s.k, &alpha, a.start(), a.leading,
                                       a.stride, b.start(), b.leading, b.stride, &beta, c.start(), c.leading, c.stride,
                                       s.batch))
    } else {
        MUST(cublasSgemmBatched(handle, s.transa, s.transb, s.m, s.n, s.k, &alpha, a.list, a.leading, b.list, b.leading,
                                &beta, c.list, c.leading, s.batch))
    }
}

template <class Scalar, class In, class Out>
static void call(const Shape &s, Scalar alpha, Batch<In> &a, Batch<In> &b, Scalar beta, Batch<Out> &c) {
    const cublasComputeType_t compute = sizeof(Scalar) == 2 ? CUBLAS_COMPUTE_16F : CUBLAS_COMPUTE_32F;
    const cudaDataType in = type_of<In>;
    const cudaDataType out = type_of<Out>;
    if (s.form == single) {
        MUST(cublasGemmEx(handle, s.transa, s.transb, s.m, s.n, s.k, &alpha, a.start(), in, a.leading, b.start(), in,
                          b.leading, &beta, c.start(), out, c.leading, compute, CUBLAS_GEMM_DEFAULT))
    } else if (s.form == strided) {
        MUST(cublasGemmStridedBatchedEx(handle, s.transa, s.transb, s.m, s.n, s.k, &alpha, a.start(), in, a.leading,
                                        a.stride, b.start(), in, b.leading, b.stride, &beta, c.start(), out, c.leading,
                                        c.stride, s.batch, compute, CUBLAS_GEMM_DEFAULT))
    } else {
        MUST(cublasGemmBatchedEx(handle, s.transa, s.transb, s.m, s.n, s.k, &alpha, (void **)a.list, in, a.leading,
                                 (void **)b.list, in, b.leading, &beta, (void **)c.list, out, c.leading, s.batch,
                                 compute, CUBLAS_GEMM_DEFAULT))
    }
}

// Returns the error. A scale beyond half's range shows a kernel that narrows its inputs.
template <class Scalar, class In, class Out> static double product_error(const Shape &s, float scale) {
    const bool plain_a = s.transa == CUBLAS_OP_N;
    const bool plain_b = s.transb == CUBLAS_OP_N;
    Batch<In> a(plain_a ? s.m : s.k, plain_a ? s.k : s.m, s.batch, s.aligned);
    Batch<In> b(plain_b ? s.k : s.n, plain_b ? s.n : s.k, s.batch, s.aligned);
    Batch<Out> c(s.m, s.n, s.batch, s.aligned);
    const float alpha = pick({2, 2, -1}) / 2.0f;
    const float beta = pick({0, 0, 2, 1}) / 2.0f;
    a.randomise(scale);
    b.randomise();
    if (beta != 0) {
        c.randomise(scale);
    }
    std::vector<double> expected;
    c.each([&](int matrix, int row, int column) {
        double sum = 0;
        for (int i = 0; i < s.k; i++) {
            const double left = plain_a ? a.at(matrix, row, i) : a.at(matrix, i, row);
            const double right = plain_b ? b.at(matrix, i, column) : b.at(matrix, column, i);
            sum += left * right;
        }
        expected.push_back(alpha * sum + (beta != 0 ? beta * c.at(matrix, row, column) : 0));
    });
    a.upload();
    b.upload();
    c.upload();
    call(s, Scalar(alpha), a, b, Scalar(beta), c);
    return error_of(c, expected);
}

static std::vector<Shape> shapes() {
    std::vector<Shape> all = {
        // Enough tiles for the large kernels, with ragged edges; a long sum; more matrices than a grid's z holds.
        {1601, 900, 72, 1, CUBLAS_OP_T, CUBLAS_OP_N, single, true},
        {200, 130, 200, 24, CUBLAS_OP_T, CUBLAS_OP_N, listed, false},
        {40, 30, 4096, 1, CUBLAS_OP_T, CUBLAS_OP_N, single, true},
        {3, 2, 8, 70000, CUBLAS_OP_T, CUBLAS_OP_N, strided, true},
        {9, 5, 0, 1, CUBLAS_OP_T, CUBLAS_OP_N, single, true},
        {9, 5, 0, 2, CUBLAS_OP_N, CUBLAS_OP_T, strided, false},
    };
    for (int i = 0; i < 240; i++) {
        const bool aligned = pick({0, 1});
        const auto length = [&] {
            return pick({0, 1}) || aligned ? pick({8, 64, 72, 136}) : pick({1, 3, 17, 65, 132});
        };
        const Form form = Form(i % 3);
        const int batch = form == single ? 1 : pick({1, 2, 5});
        all.push_back({length(), length(), length(), batch, cublasOperation_t(i / 3 % 2), cublasOperation_t(i / 6 % 2),
                       form, aligned});
    }
    return all;
}

template <class Scalar, class In, class Out> static void check_products(const char *name, double limit, float scale) {
    double worst = 0;
    for (const Shape &s : shapes()) {
        const double error = product_error<Scalar, In, Out>(s, scale);
        worst = std::max(worst, error);
        cases++;
        if (!(error <= limit)) {
            failures++;
            std::printf("FAIL %s %dx%dx%d, batch %d, transposed %d %d, form %d: error %g\n", name, s.m, s.n, s.k,
                        s.batch, s.transa, s.transb, s.form, error);
        }
    }
    std::printf("%s: largest error %.2g\n", name, worst);
}

static void check_solve(int m, int n, int batch) {
    Batch<float> a(n, n, batch, false);
    Batch<float> b(m, n, batch, false);
    a.randomise(1.0f / n);
    b.randomise();
    a.each([&](int matrix, int row, int column) { a.host[a.index(matrix, row, column)] += row == column ? 2 : 0; });
    const float alpha = 0.5f;
    std::vector<double> expected;
    b.each([&](int matrix, int row, int column) {
        double rest = alpha * b.at(matrix, row, column);
        for (int known = 0; known < column; known++) {
            rest -= expected[(size_t(matrix) * n + known) * m + row] * a.at(matrix, known, column);
        }
        expected.push_back(rest / a.at(matrix, column, column));
    });
    a.upload();
    b.upload();
    MUST(cublasStrsmBatched(handle, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, m, n,
                            &alpha, a.list, a.leading, b.list, b.leading, batch))
    const double error = error_of(b, expected);
    cases++;
    if (!(error <= 1e-5)) {
        failures++;
        std::printf("FAIL solve %dx%d, batch %d: error %g\n", m, n, batch, error);
    }
}

int main() {
    std::printf("using %s\n", ggmlpack_blas());
    MUST(cublasCreate(&handle))
    check_solve(1, 1, 1);
    check_solve(65, 64, 7);
    check_solve(3, 1000, 2);
    MUST(cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH))
    check_products<half, half, half>("f16 with f16 sums", 3e-2, 1);
    check_products<float, half, half>("f16 to f16", 5e-3, 1);
    check_products<float, half, float>("f16 to f32", 1e-4, 1);
    check_products<float, nv_bfloat16, nv_bfloat16>("bf16 to bf16", 4e-2, 1e6);
    check_products<float, nv_bfloat16, float>("bf16 to f32", 1e-4, 1e6);
    check_products<float, float, float>("tf32", 5e-3, 1e6);
    MUST(cublasDestroy(handle))
    std::printf("%d of %d cases passed\n", cases - failures, cases);
    return failures != 0;
}
