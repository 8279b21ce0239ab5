// Its kernel has other code for sm_89, though the call leaves only a constant behind.
static __device__ float step() {
#if __CUDA_ARCH__ >= 890
    return 2;
#else
    return 1;
#endif
}

extern "C" __global__ void advance(float * x) { x[threadIdx.x] += step(); }
