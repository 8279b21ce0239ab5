// Opens the module at the given path, and tells which BLAS it uses. With a second argument, it also calls product.cu.
#include <stdio.h>

#ifdef _WIN32
#include <windows.h>
#define open_library(path) LoadLibraryA(path)
#define find_function(library, name) GetProcAddress(library, name)
#else
#include <dlfcn.h>
#define open_library(path) dlopen(path, RTLD_LAZY)
#define find_function(library, name) dlsym(library, name)
#endif

int main(int count, char **arguments) {
    void *module = open_library(arguments[1]);
    if (!module) {
        puts("the module does not load");
        return 1;
    }
    printf("using %s\n", ((const char *(*)(void))find_function(module, "ggmlpack_blas"))());
    if (count > 2) {
        ((void (*)(void))find_function(module, "multiply"))();
    }
    return 0;
}
