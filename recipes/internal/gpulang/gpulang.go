// Package gpulang has the CMake code by which the CUDA and HIP recipes build for any platform on Linux.
package gpulang

// AsOnLinux wraps code that enables a GPU language, so that CMake takes the platform for this machine meanwhile.
func AsOnLinux(code string) string { return disguise + code + undisguise }

const disguise = `
set(disguised CMAKE_SYSTEM_NAME CMAKE_EFFECTIVE_SYSTEM_NAME CMAKE_SYSTEM_PROCESSOR WIN32 MINGW)
foreach(name IN LISTS disguised)
  set(real_${name} "${${name}}")
  set(${name} "")
endforeach()
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_EFFECTIVE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${CMAKE_HOST_SYSTEM_PROCESSOR})
`

const undisguise = `foreach(name IN LISTS disguised)
  set(${name} "${real_${name}}")
endforeach()
`

// LinkAsCXX has the platform's C++ compiler link a target.
func LinkAsCXX(target string) string {
	return `cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL set_property TARGET ` + target +
		" PROPERTY LINKER_LANGUAGE CXX)\n"
}
