// What a process remembers of its one choice.
#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include "plan.h"

namespace ggmlpack {

struct State {
    // ggml's log callback may look at the devices while the choice is being made.
    std::recursive_mutex mutex;
    // chooser is the thread that is making the choice, if any is.
    std::thread::id chooser;
    bool tried = false;
    bool settled = false;
    // Only the first look at the devices may choose. An application that unloads them all means it.
    std::atomic<bool> looked{false};
    // interrupted is set in the child of a fork that came while the choice was being made.
    bool interrupted = false;
    // cpu_only is set there if a module was being loaded, whose driver may be left half started.
    bool cpu_only = false;
    // backends is how many ggml had once the choice was loaded.
    size_t backends = 0;
    std::string options, error;
    Answer answer = {GGMLPACK_TOO_LATE, "the application has loaded its backends by itself"};
    std::set<std::string> handed_out;

    bool busy() const { return chooser != std::thread::id(); }

    // Returns a copy that lasts until the process ends.
    const char *keep(const std::string &text) { return handed_out.insert(text).first->c_str(); }
};

State &state();

using Lock = std::lock_guard<std::recursive_mutex>;

} // namespace ggmlpack
