#include "fallback.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <set>
#include <sstream>

#include "cpu.h"
#include "system.h"

namespace ggmlpack {
namespace {

#ifdef _MSC_VER
constexpr bool built_by_msvc = true;
#else
constexpr bool built_by_msvc = false;
#endif

#if defined(__APPLE__) && defined(__aarch64__)
constexpr const char *system_backend = "metal";
#else
constexpr const char *system_backend = "";
#endif

// A second core may lie one folder below the index, whose paths start from its own folder.
fs::path index_folder(const fs::path &folder) {
    std::error_code ignored;
    return built_by_msvc && !fs::exists(folder / GGMLPACK_INDEX, ignored) ? folder.parent_path() : folder;
}

Json read_index(const fs::path &folder) { return parse_json(read_text(index_folder(folder) / GGMLPACK_INDEX)); }

// Returns the parts of a kind that suit this core, those with the highest number under the key first.
std::vector<Json> parts_of(const Json &index, const std::string &kind, const char *key) {
    std::vector<Json> parts;
    for (const Json &part : index["parts"].items) {
        bool needs_msvc = part["abi"]["compiler"].text == "msvc";
        if (part["kind"].text == kind && needs_msvc == built_by_msvc) parts.push_back(part);
    }
    std::stable_sort(parts.begin(), parts.end(), [key](const Json &a, const Json &b) {
        return atoi(a[key].text.c_str()) > atoi(b[key].text.c_str());
    });
    return parts;
}

// Returns those of the part's files with the role that are there.
std::vector<std::string> files_of(const fs::path &folder, const Json &part, const std::string &role) {
    std::error_code ignored;
    std::vector<std::string> paths;
    for (const Json &file : part["files"].items) {
        fs::path path = (index_folder(folder) / fs::u8path(file["path"].text)).make_preferred();
        if (file["role"].text == role && fs::exists(path, ignored)) paths.push_back(text_of(path));
    }
    return paths;
}

struct Level {
    std::string name, path;
    std::vector<std::string> features;
};

std::vector<Level> levels_in_index(const fs::path &folder) {
    std::vector<Level> levels;
    for (const Json &part : parts_of(read_index(folder), "level", "rank")) {
        std::vector<std::string> features;
        for (const Json &requirement : part["requires"].items) {
            if (requirement["type"].text != "cpu-features") continue;
            for (const Json &name : requirement["names"].items) features.push_back(name.text);
        }
        for (const std::string &path : files_of(folder, part, "module")) {
            levels.push_back({part["level"].text, path, features});
        }
    }
    return levels;
}

// A folder may have lost its index. Then ggml refuses each level that the CPU lacks, as it does in its own search.
std::vector<Level> levels_of_platform(const fs::path &folder) {
    static const char *const lowest_first[][2] = {GGMLPACK_LEVELS};
    std::vector<Level> levels;
    for (const auto &row : lowest_first) levels.push_back({row[0], text_of(folder / row[1]), {}});
    if (scores_are_safe()) std::reverse(levels.begin(), levels.end());
    return levels;
}

std::vector<std::string> words_of(std::string text) {
    for (char &next : text) {
        bool separates = next == ',' || next == ';' || next == '"' || next == '\'';
        next = separates ? ' ' : char(tolower(static_cast<unsigned char>(next)));
    }
    std::vector<std::string> words;
    std::istringstream stream(text);
    for (std::string word; stream >> word;) words.push_back(word);
    return words;
}

// Options that narrow the choice come before GGMLPACK_BACKEND, and only the companion can apply them.
bool narrows_choice(const std::string &options) {
    Json parsed = parse_json(options);
    return !parsed["only"].items.empty() || !parsed["without"].items.empty();
}

bool load_backend(const fs::path &folder, const Json &index, const Json &part) {
    std::vector<std::string> modules = files_of(folder, part, "module");
    if (modules.empty()) return false;
    bool has_runtime = false;
    for (const Json &other : index["parts"].items) {
        if (other["backend"].text != part["backend"].text) continue;
        for (const std::string &library : files_of(folder, other, "library")) {
            // Whether a library that does not open matters shows when the module opens.
            std::string ignored;
            open_library(library, false, ignored);
            has_runtime = true;
        }
    }
#ifndef _WIN32
    // Only the companion knows the store, and ggml's own place for compiled kernels is open to all users.
    const char *kernel_cache = "GGML_OPENCL_KERNEL_CACHE_DIR";
    if (part["backend"].text == "opencl" && get_variable(kernel_cache).empty()) set_variable(kernel_cache, "off");
#endif
    return load_module(modules.front(), !has_runtime, true).empty();
}

} // namespace

std::string load_best_level(const fs::path &folder) {
    for (auto list : {levels_in_index, levels_of_platform}) {
        for (const Level &level : list(folder)) {
            bool runs = std::all_of(level.features.begin(), level.features.end(), may_use_feature);
            if (runs && load_module(level.path, false, true).empty()) return level.name;
        }
    }
    return "";
}

std::vector<std::string> load_untried_backends(const Request &request) {
    if (narrows_choice(request.options) || narrows_choice(read_text(request.folder / "ggmlpack-options.json"))) {
        return {};
    }
    std::vector<std::string> wanted = words_of(get_variable("GGMLPACK_BACKEND"));
    if (wanted.empty() || wanted.front() == "auto") wanted = words_of(system_backend);
    Json index = read_index(request.folder);
    std::vector<std::string> loaded;
    std::set<std::string> families;
    for (const std::string &name : wanted) {
        for (const Json &part : parts_of(index, "backend", "priority")) {
            const std::string &backend = part["backend"].text;
            // A process holds one backend of a family, such as cuda12 or cuda13.
            std::string family = part["family"].text;
            if (family.empty()) family = backend.substr(0, backend.find_last_not_of("0123456789") + 1);
            if ((name != backend && name != family) || families.count(family)) continue;
            if (!load_backend(request.folder, index, part)) continue;
            families.insert(family);
            loaded.push_back(backend);
        }
    }
    return loaded;
}

} // namespace ggmlpack
