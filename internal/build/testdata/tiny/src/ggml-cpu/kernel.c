#ifdef __AVX512VNNI__
const char *kernel = "kernel for VNNI";
#else
const char *kernel = "generic kernel";
#endif
