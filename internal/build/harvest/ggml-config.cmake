# Defines ggml::ggml, ggml::ggml-base and ggml_install_bundle. Pass GGML_BACKEND_DIR to ggml_backend_load_all_from_path.
get_filename_component(GGML_BACKEND_DIR "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)
if(NOT TARGET ggml::ggml)@TARGETS@
  set_property(TARGET ggml::ggml PROPERTY INTERFACE_LINK_LIBRARIES ggml::ggml-base)
  set_property(TARGET ggml::ggml PROPERTY GGML_BUNDLE_DIR "${GGML_BACKEND_DIR}")
endif()

# ggml's own package sets these too. Rust's llama-cpp-sys-2 reads the cache entries to find the folders to link from.
set(GGML_INCLUDE_DIR "${GGML_BACKEND_DIR}/include")
get_target_property(_ggml_file ggml::ggml IMPORTED_LOCATION)
get_filename_component(GGML_LIB_DIR "${_ggml_file}" DIRECTORY)
set(GGML_LIBRARY "${_ggml_file}" CACHE FILEPATH "ggml" FORCE)
get_target_property(_ggml_file ggml::ggml-base IMPORTED_LOCATION)
set(GGML_BASE_LIBRARY "${_ggml_file}" CACHE FILEPATH "ggml-base" FORCE)
# The CPU backend is loaded at run time. An empty archive serves those who link to -lggml-cpu all the same.
set(GGML_CPU_LIBRARY "${CMAKE_CURRENT_LIST_DIR}/@EMPTY@" CACHE FILEPATH "stands in for ggml-cpu" FORCE)
unset(_ggml_file)

# ggml_install_bundle(DESTINATION <folder> [COMPONENT <name>])
# Installs all that an application needs of this folder, with its permissions. Headers and package files are left out.
# It needs CMake 3.19.
function(ggml_install_bundle)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "DESTINATION;COMPONENT" "")
  if(NOT DEFINED arg_DESTINATION OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Write ggml_install_bundle(DESTINATION <folder> [COMPONENT <name>])")
  endif()
  set(component "")
  if(DEFINED arg_COMPONENT)
    set(component COMPONENT "${arg_COMPONENT}")
  endif()
  get_target_property(folder ggml::ggml GGML_BUNDLE_DIR)
  # A second core lies one folder below the index.
  if(NOT EXISTS "${folder}/ggmlpack.json")
    get_filename_component(folder "${folder}" DIRECTORY)
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/ggmlpack.json")
  install(FILES "${folder}/ggmlpack.json" DESTINATION "${arg_DESTINATION}" ${component})
  install(FILES "${folder}/ggmlpack-options.json" DESTINATION "${arg_DESTINATION}" ${component} OPTIONAL)

  # The index names the bundle's files, so the user's own files in the same folder stay behind.
  file(READ "${folder}/ggmlpack.json" index)
  string(JSON parts LENGTH "${index}" parts)
  foreach(i RANGE 1 ${parts})
    math(EXPR i "${i} - 1")
    string(JSON files GET "${index}" parts ${i} files)
    # string(JSON) reads all of its text at each call, which is slow for a runtime with thousands of files.
    string(REGEX MATCHALL "{[^{}]*}" files "${files}")
    foreach(file IN LISTS files)
      string(JSON path GET "${file}" path)
      string(JSON role GET "${file}" role)
      string(JSON link ERROR_VARIABLE is_no_link GET "${file}" link)
      get_filename_component(below "${path}" DIRECTORY)
      if(role MATCHES "^(library|module|program)$")
        install(PROGRAMS "${folder}/${path}" DESTINATION "${arg_DESTINATION}/${below}" ${component})
      elseif(NOT role STREQUAL "dev" OR NOT is_no_link)
        install(FILES "${folder}/${path}" DESTINATION "${arg_DESTINATION}/${below}" ${component})
      endif()
    endforeach()
  endforeach()
endfunction()
