// Loading what a plan names, in the way of the Go loader.
#include <cstdlib>
#include <set>

#include "fork.h"
#include "plan.h"
#include "stock.h"
#include "system.h"

namespace ggmlpack {

std::string load_module(const std::string &path, bool sdk, bool needs_device) {
    Loading loading;
    // ggml hides why a module does not open, so it gets one that is open already.
    std::string error;
    void *library = open_library(path, sdk, error);
    if (!library) return path + " does not open in this process (" + error + ")";
    ggml_backend_reg_t registry = nullptr;
    try {
        registry = ggml_backend_load(load_name(path).c_str());
    } catch (...) {
        // A driver that got this far may have started threads, so the library stays open.
        return path + " threw an exception as it started";
    }
    if (!registry) {
        close_library(library);
        return "ggml refused " + path + ": it did not start, cannot run on this machine, or was built for another ggml";
    }
    if (needs_device && ggml_backend_reg_dev_count(registry) == 0) {
        ggml_backend_unload(registry);
        return path + " found a device when it was tried, and finds none now";
    }
    end_openmp_threads_before_fork(library);
    return "";
}

const Json *follow(const Json &plan, std::string &error) {
    Loading loading;
    // One vendor's driver may read another's variable, and each reads it once.
    static std::set<std::string> set_already;
    for (const Json &variable : plan["variables"].items) {
        const std::string &name = variable["name"].text;
        if (set_already.insert(name).second) set_variable(name, variable["value"].text);
    }
    // The store removes nothing whose lock is held, such as a data file that a module reads later.
    static std::set<std::string> held_already;
    for (const Json &lock : plan["locks"].items) {
        if (held_already.insert(lock.text).second) hold_lock(lock.text);
    }
    for (const Json &module : plan["modules"].items) {
        for (const Json &library : module["libraries"].items) {
            // A vendor's plug-in may need a driver that this host lacks. Whether that matters shows when the module opens.
            open_library(library.text, false, error);
        }
        bool had_devices = atoi(module["devices"].text.c_str()) > 0;
        error = load_module(module["path"].text, module["sdk"].text == "true", had_devices);
        if (!error.empty()) return &module;
    }
    return nullptr;
}

} // namespace ggmlpack
