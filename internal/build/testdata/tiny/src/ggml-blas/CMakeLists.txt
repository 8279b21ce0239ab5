add_module(ggml-blas blas.c)
target_link_libraries(ggml-blas PRIVATE ${BLAS_LIBRARIES})
