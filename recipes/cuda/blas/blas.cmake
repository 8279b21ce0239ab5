# Compiles this folder into ggml's CUDA module, in place of linking it to cuBLAS.
function(ggmlpack_use_builtin_blas)
  set(folder "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(host_sources builtin.cpp cublas.cpp cublas_lt.cpp nvidia.cpp)
  list(TRANSFORM host_sources PREPEND "${folder}/")
  target_sources(ggml-cuda PRIVATE ${host_sources} "${folder}/multiply.cu" "${folder}/solve.cu")
  # Only this file gets the path, so the commands for ggml's own files stay as they are.
  set_property(SOURCE "${folder}/multiply.cu" TARGET_DIRECTORY ggml-cuda
    PROPERTY INCLUDE_DIRECTORIES "${CUTLASS_ROOT}/include")

  get_target_property(libraries ggml-cuda LINK_LIBRARIES)
  list(FILTER libraries EXCLUDE REGEX "^CUDA::cublas")
  set_property(TARGET ggml-cuda PROPERTY LINK_LIBRARIES ${libraries} ${CMAKE_DL_LIBS})

  # MSVC exports only what is marked, and no DLL can leave a symbol undefined. The other linkers must be told.
  if(MINGW)
    file(READ "${folder}/cublas.cpp" plain)
    file(READ "${folder}/cublas_lt.cpp" light)
    string(REGEX MATCHALL "cublas[A-Z][A-Za-z0-9_]*" names "${plain} ${light}")
    list(REMOVE_DUPLICATES names)
    list(JOIN names ":" names)
    target_link_options(ggml-cuda PRIVATE "LINKER:--exclude-symbols=${names}")
  elseif(NOT WIN32)
    set_property(SOURCE ${host_sources} TARGET_DIRECTORY ggml-cuda PROPERTY COMPILE_OPTIONS -fvisibility=hidden)
    target_link_options(ggml-cuda PRIVATE -pthread LINKER:--no-undefined)
  endif()
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL ggmlpack_use_builtin_blas)
