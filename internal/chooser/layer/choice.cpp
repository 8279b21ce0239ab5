#include "choice.h"

#include "fallback.h"
#include "state.h"
#include "stock.h"
#include "system.h"

namespace ggmlpack {
namespace {

void log(ggml_log_level level, const std::string &text) { ggml_log_internal(level, "ggmlpack: %s\n", text.c_str()); }

// A module that passed its trial may still fail in this process. The companion then chooses again without it.
Answer ask_and_follow(Request request, bool may_refuse) {
    std::set<std::string> failed;
    while (true) {
        Answer answer = ask(request);
        if (answer.text.empty()) {
            answer.unanswered = failed.empty();
            return answer;
        }
        if (answer.status == GGMLPACK_FAILED && may_refuse) return answer;
        std::string error;
        const Json *module = follow(answer.plan, error);
        if (!module) return answer;
        std::string backend = (*module)["backend"].text;
        if (backend == "cpu" || !failed.insert(backend).second) return {GGMLPACK_FALLBACK, error};
        if (!request.failed.empty()) request.failed += ",";
        request.failed += quote_json(backend) + ":" + quote_json(error);
    }
}

// Loads what can be had without a working plan, says so in the log, and records it in the answer.
void fall_back(const Request &request, Answer &answer) {
    std::vector<std::string> untried;
    if (answer.unanswered) untried = load_untried_backends(request);
    std::string level = has_cpu() ? answer.plan["level"].text : load_best_level(request.folder);
    if (!has_cpu()) {
        log(GGML_LOG_LEVEL_ERROR, "no CPU level is loaded: " + answer.error);
        answer.status = GGMLPACK_FAILED;
        return;
    }
    std::string decision, chosen;
    for (const std::string &backend : untried) {
        decision += backend + " is used without a trial, and ";
        chosen += quote_json(backend) + ",";
    }
    decision += untried.empty() ? "only the CPU is used, at level " : "the CPU at level ";
    log(GGML_LOG_LEVEL_ERROR, decision + level + ": " + answer.error);
    if (answer.text.empty() && !level.empty()) {
        answer.text = "{\"format\":1,\"level\":" + quote_json(level) + ",\"chosen\":[" + chosen + "\"cpu\"]," +
                      "\"rejected\":[],\"error\":" + quote_json(answer.error) + "}";
    }
}

// An application may unload backends and then ask for them again, as yzma's Close and Init do.
void reload(const fs::path &folder) {
    std::string error;
    if (follow(state().answer.plan, error)) log(GGML_LOG_LEVEL_ERROR, error);
    if (!has_cpu()) load_best_level(folder);
}

} // namespace

bool has_cpu() { return stock_ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU) != nullptr; }

void choose(const Request &request, bool may_refuse) {
    State &s = state();
    s.chooser = std::this_thread::get_id();
    s.tried = true;
    Answer answer = {GGMLPACK_FALLBACK, "this process was forked while a backend was starting; fork before or after"};
    if (!s.cpu_only) answer = ask_and_follow(request, may_refuse);
    for (const Json &warning : answer.plan["warnings"].items) log(GGML_LOG_LEVEL_WARN, warning.text);
    bool refused = may_refuse && (answer.status == GGMLPACK_FAILED || answer.status == GGMLPACK_CANCELLED);
    if (!refused) {
        if (answer.status != GGMLPACK_OK) fall_back(request, answer);
        std::string extra = get_variable("GGML_BACKEND_PATH");
        if (!extra.empty()) ggml_backend_load(extra.c_str());
    }
    s.options = request.options;
    s.error = answer.error;
    s.answer = std::move(answer);
    s.settled = !refused;
    s.backends = stock_ggml_backend_reg_count();
    s.chooser = std::thread::id();
}

void choose_from(const fs::path &folder) {
    State &s = state();
    Lock lock(s.mutex);
    if (s.busy()) return;
    if (s.settled && stock_ggml_backend_reg_count() < s.backends) {
        reload(folder);
    } else if (!s.settled && !has_cpu()) {
        choose({folder}, false);
    }
}

void choose_if_empty() {
    State &s = state();
    if (s.looked) return;
    Lock lock(s.mutex);
    if (s.busy()) return;
    if (!s.settled && (s.interrupted || stock_ggml_backend_reg_count() == 0)) choose_from(own_folder());
    s.looked = true;
}

} // namespace ggmlpack
