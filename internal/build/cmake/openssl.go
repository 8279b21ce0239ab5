package cmake

import (
	"fmt"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// useOpenSSL makes the project's find_package(OpenSSL) find the shared libraries of a locked set.
func (d *draft) useOpenSSL(set toolchains.Set) {
	d.SDK = &toolchains.SDK{Sets: []toolchains.Set{set}}
	top := filepath.ToSlash(set.Prefix())
	suffix := ".so"
	system := ""
	if d.Platform.OS() == "windows" {
		// Code that reads Windows' certificates names this library in a pragma, which gcc ignores.
		top += "/Library"
		suffix = ".lib"
		system = " crypt32"
	}
	text := fmt.Sprintf(openSSLPackage, cmakeText(top+"/include"), cmakeText(top+"/lib/libssl"+suffix),
		cmakeText(top+"/lib/libcrypto"+suffix)+system)
	d.Module.CMake += fmt.Sprintf(redirectOpenSSL, cmakeText(text), set.Components()[0].Version)
}

// emptyOpenSSL lets ggml's own trees get past a project that requires OpenSSL. They compile nothing that uses it.
func emptyOpenSSL() string {
	text := fmt.Sprintf(openSSLPackage, `"${CMAKE_BINARY_DIR}"`, "", "")
	return fmt.Sprintf(redirectOpenSSL, cmakeText(text), "3.99.0")
}

const redirectOpenSSL = `file(WRITE "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/OpenSSLConfig.cmake" %s)
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/OpenSSLConfigVersion.cmake" VERSION %s COMPATIBILITY AnyNewerVersion)
`

const openSSLPackage = `set(OPENSSL_FOUND TRUE)
set(OPENSSL_VERSION ${OpenSSL_VERSION})
set(OPENSSL_INCLUDE_DIR %s)
set(OPENSSL_LIBRARIES OpenSSL::SSL OpenSSL::Crypto)
if(NOT TARGET OpenSSL::SSL)
  add_library(OpenSSL::Crypto INTERFACE IMPORTED GLOBAL)
  add_library(OpenSSL::SSL INTERFACE IMPORTED GLOBAL)
  target_include_directories(OpenSSL::Crypto INTERFACE "${OPENSSL_INCLUDE_DIR}")
  target_link_libraries(OpenSSL::SSL INTERFACE %s OpenSSL::Crypto)
  target_link_libraries(OpenSSL::Crypto INTERFACE %s)
endif()
`
