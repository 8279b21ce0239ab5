#include "fork.h"

#ifndef _WIN32

#include <atomic>

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include "system.h"

namespace ggmlpack {
namespace {

// Only the thread that makes the choice loads modules.
std::atomic<int> loading_depth{0};
std::atomic<pthread_t> loading_thread;

std::atomic<int (*)(int)> pause_openmp{nullptr};
void (*child_handler)(bool) = nullptr;

bool another_thread_is_loading() { return loading_depth > 0 && !pthread_equal(loading_thread, pthread_self()); }

void before_fork() {
    // The wait has an end, as the loading thread may be in a log callback that needs a lock which this thread holds.
    for (int milliseconds = 0; milliseconds < 1000 && another_thread_is_loading(); milliseconds++) usleep(1000);
    constexpr int omp_pause_soft = 1;
    if (auto pause = pause_openmp.load()) pause(omp_pause_soft);
}

void in_child() {
    bool was_loading = another_thread_is_loading();
    if (was_loading) loading_depth = 0;
    child_handler(was_loading);
}

} // namespace

void after_fork(void (*handler)(bool)) {
#ifdef __APPLE__
    // macOS keeps the handlers of a library that has been unloaded, so this one stays loaded.
    dlopen(own_path().c_str(), RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
#endif
    child_handler = handler;
    pthread_atfork(before_fork, nullptr, in_child);
}

Loading::Loading() {
    loading_thread = pthread_self();
    loading_depth++;
}

Loading::~Loading() { loading_depth--; }

void end_openmp_threads_before_fork(void *library) {
    // LLVM's and Intel's OpenMP see to a fork by themselves.
    if (dlsym(library, "__kmpc_fork_call")) return;
    if (void *pause = dlsym(library, "omp_pause_resource_all")) pause_openmp = reinterpret_cast<int (*)(int)>(pause);
}

} // namespace ggmlpack

#else

namespace ggmlpack {

void after_fork(void (*)(bool)) {}
Loading::Loading() {}
Loading::~Loading() {}
void end_openmp_threads_before_fork(void *) {}

} // namespace ggmlpack

#endif
