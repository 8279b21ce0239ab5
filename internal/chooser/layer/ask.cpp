// A plan comes from the companion, or from the file that GGMLPACK_PLAN names.
#include <cstdlib>
#include <fstream>

#include "plan.h"
#include "system.h"

namespace ggmlpack {
namespace {

Answer answer_of(const std::string &text, const Json &plan) {
    const std::string &format = plan["format"].text;
    if (format != "1") {
        return {GGMLPACK_FALLBACK,
                "the plan has format " + format + ", and this library reads 1; take all files from one release"};
    }
    const std::string &error = plan["error"].text;
    return {error.empty() ? GGMLPACK_OK : GGMLPACK_FAILED, error, text, plan};
}

// The variable also reaches child processes, which may have another ggml.
bool is_for_this_library(const Json &plan) {
    for (const Json &library : plan["core"].items) {
        std::error_code ignored;
        if (fs::equivalent(fs::u8path(library.text), fs::u8path(own_path()), ignored)) return true;
    }
    return false;
}

// Reads the companion's lines: progress, and then the plan.
struct Listener {
    const Request &request;
    Answer answer = {GGMLPACK_FALLBACK, ""};
    std::string line = "";
    // complaint is the first line that was neither.
    std::string complaint = "";

    // Both functions return whether more is wanted.
    bool take(const char *data, size_t size) {
        for (size_t i = 0; i < size; i++) {
            if (data[i] != '\n') {
                line += data[i];
                continue;
            }
            if (!take_line()) return false;
            line.clear();
        }
        return true;
    }

    bool take_line() {
        Json message = parse_json(line);
        if (!message["format"].text.empty()) {
            answer = answer_of(line, message);
            return false;
        }
        const Json &progress = message["progress"];
        if (progress.items.empty()) {
            if (complaint.empty()) complaint = line.substr(0, 300);
            return true;
        }
        int64_t done = atoll(progress["done"].text.c_str());
        int64_t total = atoll(progress["total"].text.c_str());
        if (request.progress && request.progress(progress["part"].text.c_str(), done, total, request.user)) {
            answer = {GGMLPACK_CANCELLED, "the download was cancelled"};
            return false;
        }
        return true;
    }
};

Answer ask_companion(const Request &request) {
    // The plan is JSON, which can name only paths in UTF-8.
    fs::path folder = fs::u8path(utf8_name_for(text_of(request.folder)));
    std::string question = "{\"options\":" + quote_json(request.options) + ",\"failed\":{" + request.failed + "}";
    if (request.update) question += ",\"update\":true";
    question += request.measure ? ",\"measure\":true}\n" : "}\n";
    Listener listener = {request};
    std::string error = run_program(text_of(folder / GGMLPACK_COMPANION), question,
                                    [&](const char *data, size_t size) { return listener.take(data, size); });
    Answer answer = listener.answer;
    std::string program = text_of(request.folder / GGMLPACK_COMPANION);
    if (!error.empty()) {
        answer.error = program + " cannot start (" + error + "); keep it beside libggml and let it run, " +
                       "or set GGMLPACK_PLAN to a file that `ggmlpack plan --json` wrote";
    } else if (answer.text.empty() && answer.error.empty()) {
        std::string said = listener.complaint.empty() ? "" : " (" + listener.complaint + ")";
        answer.error = program + " ended without a plan" + said + "; run it by hand to see why";
    }
    return answer;
}

} // namespace

std::string read_text(const fs::path &path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) return "";
    std::ifstream file(path, std::ios::binary);
    std::string text;
    std::getline(file, text, '\0');
    const std::string byte_order_mark = "\xef\xbb\xbf";
    if (text.rfind(byte_order_mark, 0) == 0) text.erase(0, byte_order_mark.size());
    return text;
}

fs::path own_folder() {
    // An installer may link every file of the bundle into place, or only this one.
    fs::path self = fs::u8path(own_path());
    std::error_code error;
    if (fs::exists(self.parent_path() / GGMLPACK_INDEX, error)) return self.parent_path();
    fs::path target = fs::canonical(self, error);
    return (error ? self : target).parent_path();
}

Answer ask(const Request &request) {
    std::string path = get_variable("GGMLPACK_PLAN");
    if (path.empty() || !request.failed.empty() || request.update) return ask_companion(request);
    std::string text = read_text(fs::u8path(path));
    Json plan = parse_json(text);
    if (plan["format"].text.empty()) {
        return {GGMLPACK_FALLBACK, "GGMLPACK_PLAN names " + path + ", which is not a plan in UTF-8; " +
                                       "write it with `ggmlpack plan --json`, or unset the variable"};
    }
    return is_for_this_library(plan) ? answer_of(text, plan) : ask_companion(request);
}

} // namespace ggmlpack
