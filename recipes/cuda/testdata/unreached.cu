// Its text depends on the target, but only where no kernel goes.
static __device__ float step() {
#if __CUDA_ARCH__ >= 890
    return 2;
#else
    return 1;
#endif
}

template <bool stepping> static __device__ float next(float x) {
    if constexpr (stepping) {
        return x + step();
    }
    return x * x;
}

extern "C" __global__ void square(float * x) { x[threadIdx.x] = next<false>(x[threadIdx.x]); }
