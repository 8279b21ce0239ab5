package hip

const triple = "x86_64-conda-linux-gnu"

// enableHIP lets CMake identify clang with no ROCm at hand, and keeps it from looking for one.
const enableHIP = `set(CMAKE_HIP_COMPILER_FORCED ON)
set(CMAKE_HIP_COMPILER_ROCM_ROOT "${GGMLPACK_HIP_HEADERS}")
set(CMAKE_HIP_COMPILER_ROCM_LIB "${GGMLPACK_HIP_HEADERS}/lib")
set(CMAKE_HIP_RUNTIME_LIBRARY None)
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET "")
set(CMAKE_HIP_FLAGS "-nogpuinc -nogpulib --offload-host-only -c")
enable_language(HIP)
unset(CMAKE_HIP_FLAGS)
`

// describeROCm stands in for ROCm's CMake packages, which want all of a Linux ROCm under one prefix.
const describeROCm = `file(STRINGS "${GGMLPACK_HIP_HEADERS}/share/hip/version" version REGEX "^HIP_VERSION_(MAJOR|MINOR)=")
list(TRANSFORM version REPLACE ".*=" "")
list(JOIN version "." version)
foreach(name IN ITEMS hip hipblas rocblas)
  file(WRITE "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${name}-config.cmake" "set(${name}_VERSION ${version})")
endforeach()
foreach(name IN ITEMS hip::host hip::device roc::hipblas roc::rocblas)
  add_library(${name} INTERFACE IMPORTED)
endforeach()
target_compile_definitions(hip::host INTERFACE __HIP_PLATFORM_AMD__)
target_include_directories(hip::host SYSTEM INTERFACE "${GGMLPACK_HIP_HEADERS}/include")
target_compile_options(hip::host INTERFACE --no-default-config --target=` + triple + `
  "--gcc-toolchain=${GGMLPACK_HIP_GCC}" "--sysroot=${GGMLPACK_HIP_GCC}/` + triple + `/sysroot"
  "--rocm-path=${GGMLPACK_HIP_HEADERS}"
  "--rocm-device-lib-path=${GGMLPACK_HIP_HEADERS}/lib/llvm-` + llvmMajor + `/lib/clang/` + llvmMajor + `/amdgcn/bitcode")
`

const forLinux = `target_link_libraries(hip::host INTERFACE "${GGMLPACK_HIP_RUNTIME}/libamdhip64.so.7")
target_link_libraries(roc::hipblas INTERFACE "${GGMLPACK_HIP_RUNTIME}/libhipblas.so.3")
target_link_libraries(roc::rocblas INTERFACE "${GGMLPACK_HIP_RUNTIME}/librocblas.so.5")
`

// forWindows links straight to the DLLs that are shipped. ggml would have the C++ compiler build its kernels there.
const forWindows = `target_link_libraries(hip::host INTERFACE "${GGMLPACK_HIP_RUNTIME}/amdhip64_7.dll")
target_link_libraries(roc::rocblas INTERFACE "${GGMLPACK_HIP_RUNTIME}/rocblas.dll")
if(EXISTS "${GGMLPACK_HIP_RUNTIME}/hipblas.dll")
  target_link_libraries(roc::hipblas INTERFACE "${GGMLPACK_HIP_RUNTIME}/hipblas.dll")
else()
  target_link_libraries(roc::hipblas INTERFACE "${GGMLPACK_HIP_RUNTIME}/libhipblas.dll")
endif()
function(ggmlpack_compile_as_hip)
  get_target_property(sources ggml-hip SOURCES)
  list(FILTER sources INCLUDE REGEX "[.]cu$")
  set_source_files_properties(${sources} TARGET_DIRECTORY ggml-hip PROPERTIES LANGUAGE HIP)
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL ggmlpack_compile_as_hip)
`
