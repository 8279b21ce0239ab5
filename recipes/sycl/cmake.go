package sycl

// describeOneDNN writes the CMake package that Intel's oneDNN wheels lack.
const describeOneDNN = `set(DNNL_DIR "${CMAKE_BINARY_DIR}/dnnl")
file(WRITE "${DNNL_DIR}/dnnl-config.cmake" [[
get_filename_component(wheels "${MKL_DIR}/../../.." ABSOLUTE)
add_library(DNNL::dnnl SHARED IMPORTED)
set_target_properties(DNNL::dnnl PROPERTIES IMPORTED_CONFIGURATIONS RELEASE
  IMPORTED_LOCATION_RELEASE "${wheels}/lib/libdnnl.so" INTERFACE_INCLUDE_DIRECTORIES "${wheels}/include")
set(DNNL_GPU_VENDOR INTEL)
]])
`

// dropAbsoluteRunPaths keeps oneMKL's package from putting this machine's folders into the module's run path.
const dropAbsoluteRunPaths = `function(ggmlpack_drop_run_paths)
  get_target_property(libraries MKL::MKL_SYCL::BLAS INTERFACE_LINK_LIBRARIES)
  list(FILTER libraries EXCLUDE REGEX "^-Wl,-rpath")
  set_property(TARGET MKL::MKL_SYCL::BLAS PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL ggmlpack_drop_run_paths)
`

// insistOnLevelZero keeps the recorded option true. ggml drops the API where it finds no headers, and may not say so.
const insistOnLevelZero = `function(ggmlpack_check_level_zero)
  get_target_property(definitions ggml-sycl COMPILE_DEFINITIONS)
  if(GGML_SYCL_SUPPORT_LEVEL_ZERO_API AND NOT definitions MATCHES "LEVEL_ZERO")
    message(FATAL_ERROR "The Level Zero API is on, but its headers or loader were not found. "
      "Install them (libze-dev) and use --toolchain system, or turn it off.")
  endif()
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL ggmlpack_check_level_zero)
`

// insistOnOcloc fails at once, where the link would after an hour of compiling.
const insistOnOcloc = `if(GGML_SYCL_DEVICE_ARCH)
  execute_process(COMMAND ocloc --help RESULT_VARIABLE ocloc_status OUTPUT_QUIET ERROR_QUIET)
  if(NOT ocloc_status MATCHES "^[0-9]+$")
    message(FATAL_ERROR "Code for named Intel GPUs is compiled by ocloc, which is not installed. "
      "Install Intel's intel-ocloc package, or use the target spir64.")
  endif()
endif()
`
