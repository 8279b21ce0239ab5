// Getting a plan and following it. The companion program makes the plan.
#pragma once

#include <filesystem>

#include "ggmlpack.h"
#include "json.h"
#include "platform.h"

namespace ggmlpack {

namespace fs = std::filesystem;

inline std::string text_of(const fs::path &path) {
    auto text = path.u8string();
    return {text.begin(), text.end()};
}

struct Request {
    // folder holds the companion and the index.
    fs::path folder;
    std::string options = "";
    ggmlpack_progress progress = nullptr;
    void *user = nullptr;
    // failed holds the members of a JSON object: each backend that this process could not load, and why.
    std::string failed = "";
    // measure asks for a plan that only says what it would download.
    bool measure = false;
    // update asks for the downloads that the next start is to use. The plan then only holds any error.
    bool update = false;
};

struct Answer {
    // The plan is empty for GGMLPACK_FALLBACK and GGMLPACK_CANCELLED. For GGMLPACK_FAILED it holds at most the CPU.
    ggmlpack_status status;
    std::string error, text = "";
    Json plan = {};
    // unanswered is set where no plan came at all, so that no backend has been tried or turned down.
    bool unanswered = false;
};

// Returns "" for a file that cannot be read.
std::string read_text(const fs::path &path);

// The folder of this library's bundle.
fs::path own_folder();

Answer ask(const Request &request);

// Sets the plan's variables and loads its modules, up to the first that fails. That one is returned, with why in error.
const Json *follow(const Json &plan, std::string &error);

// Returns why the module is not loaded, or "". With sdk, its vendor's libraries come from the user's search path.
std::string load_module(const std::string &path, bool sdk, bool needs_device);

} // namespace ggmlpack
