# A few lines of C in the shape of ggml, to test the builder's decisions in seconds.
cmake_minimum_required(VERSION 3.19)
project(tiny C)

set(GGML_VERSION_MAJOR 9)
set(GGML_VERSION_MINOR 0)
set(GGML_VERSION_PATCH 0)

option(GGML_CPU "" ON)
option(GGML_RPC "" OFF)
option(GGML_BLAS "" OFF)
option(GGML_BACKEND_DL "" OFF)

add_subdirectory(src)
