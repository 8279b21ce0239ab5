#include "state.h"

#include <new>

#include "fork.h"

namespace ggmlpack {
namespace {

// What the thread that is gone was changing cannot be trusted, so it is replaced without being destroyed.
void recover_in_child(bool was_loading) {
    State &s = state();
    if (s.busy() && s.chooser != std::this_thread::get_id()) {
        new (&s) State;
        s.interrupted = true;
        s.cpu_only = was_loading;
        return;
    }
    new (&s.mutex) std::recursive_mutex;
    new (&s.handed_out) std::set<std::string>;
}

// It is made as the library is loaded, so that no fork finds it half made.
const State &made_early = state();

} // namespace

// It is never destroyed, as other threads may still ask for devices while the process ends.
State &state() {
    static State *const one = [] {
        after_fork(recover_in_child);
        return new State;
    }();
    return *one;
}

} // namespace ggmlpack
