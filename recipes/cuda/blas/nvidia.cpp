// A library counts if the process already has it, or if it lies beside this module. No search path is used, so a
// toolkit that happens to be installed changes nothing.
#include "nvidia.h"

#include <climits>
#include <cstdlib>
#include <string>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

// Under MinGW ggml marks no exports, and one mark would keep the linker from exporting all the rest.
#if defined(_WIN32) && !defined(__MINGW32__)
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

namespace ggmlpack::blas {
namespace {

#ifdef _WIN32

std::wstring own_folder() {
    HMODULE self = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                       reinterpret_cast<LPCWSTR>(&own_folder), &self);
    const DWORD longest_path = 32768;
    std::wstring path(longest_path, L'\0');
    path.resize(GetModuleFileNameW(self, path.data(), longest_path));
    return path.substr(0, path.rfind(L'\\') + 1);
}

void *open_library(const std::string &stem) {
    const std::string narrow_name = stem + "64_" + std::to_string(CUBLAS_VER_MAJOR) + ".dll";
    const std::wstring name(narrow_name.begin(), narrow_name.end());
    HMODULE library = nullptr;
    if (GetModuleHandleExW(0, name.c_str(), &library)) {
        return library;
    }
    return LoadLibraryExW((own_folder() + name).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
}

void *find_function(void *library, const char *name) {
    return reinterpret_cast<void *>(GetProcAddress(static_cast<HMODULE>(library), name));
}

#else

std::string find_own_folder() {
    Dl_info self = {};
    char resolved[PATH_MAX];
    if (dladdr(reinterpret_cast<void *>(&find_own_folder), &self) == 0) {
        return "/";
    }
    const std::string path = self.dli_fname;
    const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
    return realpath(folder.c_str(), resolved) != nullptr ? std::string(resolved) + "/" : "/";
}

// The module's path may be relative, so it is resolved before the program can change its working folder.
const std::string own_folder = find_own_folder();

void *open_library(const std::string &stem) {
    const std::string name = "lib" + stem + ".so." + std::to_string(CUBLAS_VER_MAJOR);
    if (void *library = dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD)) {
        return library;
    }
    return dlopen((own_folder + name).c_str(), RTLD_NOW | RTLD_LOCAL);
}

void *find_function(void *library, const char *name) { return dlsym(library, name); }

#endif

struct Libraries {
    // cuBLAS imports cuBLASLt, so that one comes first.
    void *lt = open_library("cublasLt");
    void *blas = lt != nullptr ? open_library("cublas") : nullptr;
};

const Libraries &libraries() {
    static const Libraries opened;
    return opened;
}

} // namespace

bool has_nvidia() { return libraries().blas != nullptr; }

void *nvidia_function(const char *name) {
    void *function = find_function(libraries().blas, name);
    return function != nullptr ? function : find_function(libraries().lt, name);
}

} // namespace ggmlpack::blas

// The loader reports this for each device of the module.
extern "C" EXPORTED const char *ggmlpack_blas(void) { return ggmlpack::blas::has_nvidia() ? "cublas" : "built-in"; }
