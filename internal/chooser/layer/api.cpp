// The functions of ggmlpack.h.
#include <algorithm>
#include <cstdlib>

#include "choice.h"
#include "state.h"
#include "stock.h"

using namespace ggmlpack;

namespace {

std::vector<ggml_backend_dev_t> ranked_devices() {
    State &s = state();
    Lock lock(s.mutex);
    if (!s.tried) choose_if_empty();
    std::vector<ggml_backend_dev_t> devices;
    auto add = [&](ggml_backend_dev_t device) {
        if (device && std::find(devices.begin(), devices.end(), device) == devices.end()) devices.push_back(device);
    };
    for (const Json &device : s.answer.plan["devices"].items) {
        add(stock_ggml_backend_dev_by_name(device["name"].text.c_str()));
    }
    for (size_t i = 0; i < stock_ggml_backend_dev_count(); i++) add(stock_ggml_backend_dev_get(i));
    return devices;
}

} // namespace

ggmlpack_status ggmlpack_open(const char *options, ggmlpack_progress progress, void *user) {
    State &s = state();
    Lock lock(s.mutex);
    if (!s.busy() && !s.settled && !has_cpu()) {
        choose({own_folder(), options ? options : "", progress, user}, true);
    } else if (!s.settled || (options && s.options != options)) {
        s.error = "this process has already loaded its backends; "
                  "call ggmlpack_open before any function that lists or starts ggml's devices";
        return GGMLPACK_TOO_LATE;
    }
    s.error = s.answer.error;
    return s.answer.status;
}

int64_t ggmlpack_download_size(const char *options) {
    Request request = {own_folder(), options ? options : ""};
    request.measure = true;
    Answer answer = ask(request);
    State &s = state();
    Lock lock(s.mutex);
    s.error = answer.error;
    return answer.status == GGMLPACK_OK ? atoll(answer.plan["download"].text.c_str()) : -1;
}

ggmlpack_status ggmlpack_update(const char *options, ggmlpack_progress progress, void *user) {
    State &s = state();
    Request request = {own_folder(), options ? options : "", progress, user};
    request.update = true;
    if (!options) {
        Lock lock(s.mutex);
        request.options = s.options;
    }
    // The download holds no lock, so other threads go on using ggml.
    Answer answer = ask(request);
    Lock lock(s.mutex);
    s.error = answer.error;
    return answer.status == GGMLPACK_FALLBACK ? GGMLPACK_FAILED : answer.status;
}

const char *ggmlpack_error(void) {
    State &s = state();
    Lock lock(s.mutex);
    return s.keep(s.error);
}

const char *ggmlpack_plan(void) {
    State &s = state();
    Lock lock(s.mutex);
    if (!s.tried) choose_if_empty();
    if (!s.answer.text.empty()) return s.keep(s.answer.text);
    return s.keep("{\"format\":1,\"chosen\":[],\"rejected\":[],\"error\":" + quote_json(s.answer.error) + "}");
}

size_t ggmlpack_device_count(void) { return ranked_devices().size(); }

ggml_backend_dev_t ggmlpack_device(size_t index) {
    std::vector<ggml_backend_dev_t> devices = ranked_devices();
    return index < devices.size() ? devices[index] : nullptr;
}
