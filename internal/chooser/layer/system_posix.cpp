#ifndef _WIN32
#include "system.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#endif

namespace ggmlpack {
namespace {

struct Pipe {
    int ends[2] = {-1, -1};

    // The ends keep clear of 0, 1 and 2, which a daemon may have closed.
    bool open() {
        int made[2];
#ifdef __APPLE__
        if (pipe(made) != 0) return false;
#else
        if (pipe2(made, O_CLOEXEC) != 0) return false;
#endif
        for (int i : {0, 1}) {
            ends[i] = fcntl(made[i], F_DUPFD_CLOEXEC, 3);
            ::close(made[i]);
        }
        return ends[0] >= 0 && ends[1] >= 0;
    }

    void close(int end) {
        if (ends[end] >= 0) ::close(ends[end]);
        ends[end] = -1;
    }

    ~Pipe() {
        close(0);
        close(1);
    }
};

int spawn(pid_t &pid, const std::string &path, int input, int output) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, 0);
    posix_spawn_file_actions_adddup2(&actions, output, 1);
    posix_spawn_file_actions_adddup2(&actions, output, 2);
    // The companion takes on neither the application's signal settings nor a Ctrl-C that the application handles.
    posix_spawnattr_t settings;
    posix_spawnattr_init(&settings);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&settings, &signals);
    sigaddset(&signals, SIGCHLD);
    posix_spawnattr_setsigdefault(&settings, &signals);
    posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    const char *arguments[] = {path.c_str(), "--serve", nullptr};
    int error = posix_spawn(&pid, path.c_str(), &actions, &settings, const_cast<char **>(arguments), environ);
    posix_spawnattr_destroy(&settings);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

bool is_utf8(const std::string &text) {
    int owed = 0;
    for (unsigned char next : text) {
        bool continues = (next & 0xc0) == 0x80;
        if (continues != (owed > 0) || next > 0xf4) return false;
        if (continues) {
            owed--;
        } else {
            owed = (next >= 0xc0) + (next >= 0xe0) + (next >= 0xf0);
        }
    }
    return owed == 0;
}

} // namespace

std::string own_path() {
    static const std::string path = [] {
        Dl_info info;
        std::error_code ignored;
        return dladdr(reinterpret_cast<void *>(&spawn), &info) ? std::filesystem::absolute(info.dli_fname, ignored).string() : "";
    }();
    return path;
}

// The library may have been opened by a relative path, so this is asked before the working directory can change.
static const bool asked_early = !own_path().empty();

std::string utf8_name_for(const std::string &folder) {
    if (is_utf8(folder)) return folder;
    // The folder stays open, as modules are loaded by this name.
    int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return descriptor < 0 ? folder : "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(descriptor);
}

std::string get_variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

void set_variable(const std::string &name, const std::string &value) { setenv(name.c_str(), value.c_str(), 1); }

void *open_library(const std::string &path, bool, std::string &error) {
    void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library) error = dlerror();
    return library;
}

void close_library(void *library) { dlclose(library); }

void hold_lock(const std::string &path) {
    int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file >= 0 && flock(file, LOCK_SH) != 0) ::close(file);
}

std::string load_name(const std::string &path) { return path; }

std::string run_program(const std::string &path, const std::string &request, const Output &read) {
    Pipe input, output;
    if (!input.open() || !output.open()) return strerror(errno);
    // A write before the start can raise no SIGPIPE.
    fcntl(input.ends[1], F_SETFL, O_NONBLOCK);
    if (write(input.ends[1], request.data(), request.size()) != ssize_t(request.size())) return "the options are too long";
    pid_t pid;
    if (int error = spawn(pid, path, input.ends[0], output.ends[1])) return strerror(error);
    output.close(1);
    char buffer[16384];
    for (ssize_t size; (size = ::read(output.ends[0], buffer, sizeof buffer)) != 0;) {
        if (size < 0 ? errno != EINTR : !read(buffer, size)) break;
    }
    // A copy of this process that was forked meanwhile holds the input open too, so its end is said as well.
    if (write(input.ends[1], "\n", 1) != 1) input.close(1);
    output.close(0);
    while (waitpid(pid, nullptr, 0) < 0 && errno == EINTR) {
    }
    return "";
}

} // namespace ggmlpack
#endif
