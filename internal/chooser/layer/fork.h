// Keeping ggml usable in the child of a fork, which has only the thread that forked. Windows has no fork.
#pragma once

namespace ggmlpack {

// Has the function called in each child. It is told whether a thread that is now gone was loading a module.
void after_fork(void (*in_child)(bool was_loading));

// While one of these lives, a fork by another thread waits for a short time.
struct Loading {
    Loading();
    ~Loading();
    Loading(const Loading &) = delete;
    Loading &operator=(const Loading &) = delete;
};

// libgomp keeps its threads between two graphs. A child would wait for ever for them, so they end before each fork.
// The next graph starts new ones. The argument is an open module, which may or may not use OpenMP.
void end_openmp_threads_before_fork(void *library);

} // namespace ggmlpack
