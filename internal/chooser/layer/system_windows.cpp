#ifdef _WIN32
#include "system.h"

#include <algorithm>
#include <vector>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

namespace ggmlpack {
namespace {

std::wstring wide(const std::string &text) {
    std::wstring result(text.size(), 0);
    result.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), int(text.size()), result.data(), int(result.size())));
    return result;
}

std::string narrow(const wchar_t *text, DWORD length) {
    std::string result(3 * length, 0);
    result.resize(WideCharToMultiByte(CP_UTF8, 0, text, int(length), result.data(), int(result.size()), nullptr, nullptr));
    return result;
}

std::string last_error() {
    DWORD code = GetLastError();
    wchar_t words[512] = {};
    std::string text = narrow(words, FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, code, 0, words, 512, nullptr));
    return text.substr(0, text.find_last_not_of(" .\r\n") + 1) + ", error " + std::to_string(code);
}

struct Handle {
    HANDLE value = nullptr;

    void close() {
        if (value) CloseHandle(value);
        value = nullptr;
    }

    ~Handle() { close(); }
};

// The companion inherits its two pipes and none of the application's other handles. It gets no console.
std::string spawn(Handle &process, const std::string &path, HANDLE input, HANDLE output) {
    HANDLE inherited[] = {input, output};
    for (HANDLE handle : inherited) SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
    std::vector<char> attributes(size);
    STARTUPINFOEXW start = {};
    start.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data());
    if (!InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size)) return last_error();
    start.StartupInfo.cb = sizeof start;
    start.StartupInfo.dwFlags = STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK;
    start.StartupInfo.hStdInput = input;
    start.StartupInfo.hStdOutput = start.StartupInfo.hStdError = output;
    std::wstring line = wide('"' + path + "\" --serve");
    PROCESS_INFORMATION started = {};
    bool ok = UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited, sizeof inherited, nullptr, nullptr) &&
              CreateProcessW(wide(path).c_str(), line.data(), nullptr, nullptr, TRUE, EXTENDED_STARTUPINFO_PRESENT | DETACHED_PROCESS, nullptr, nullptr, &start.StartupInfo, &started);
    std::string error = ok ? "" : last_error();
    DeleteProcThreadAttributeList(start.lpAttributeList);
    Handle thread{started.hThread};
    process.value = started.hProcess;
    return error;
}

constexpr DWORD longest = 32768;

} // namespace

std::string own_path() {
    HMODULE self = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, reinterpret_cast<LPCWSTR>(&spawn), &self);
    std::vector<wchar_t> path(longest);
    return narrow(path.data(), GetModuleFileNameW(self, path.data(), longest));
}

std::string utf8_name_for(const std::string &folder) { return folder; }

std::string get_variable(const char *name) {
    std::vector<wchar_t> value(longest);
    return narrow(value.data(), GetEnvironmentVariableW(wide(name).c_str(), value.data(), longest));
}

// Each C runtime keeps its own copy of the environment. One that is loaded later copies the system's.
void set_variable(const std::string &name, const std::string &value) {
    for (const wchar_t *runtime : {L"ucrtbase.dll", L"msvcrt.dll"}) {
        if (HMODULE loaded = GetModuleHandleW(runtime)) {
            auto put = reinterpret_cast<int(__cdecl *)(const wchar_t *)>(reinterpret_cast<void *>(GetProcAddress(loaded, "_wputenv")));
            put(wide(name + "=" + value).c_str());
        }
    }
    SetEnvironmentVariableW(wide(name).c_str(), wide(value).c_str());
}

void *open_library(const std::string &path, bool sdk, std::string &error) {
    // Without this mode, a damaged DLL brings up a dialog box and waits.
    DWORD mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
    HMODULE library = LoadLibraryExW(wide(path).c_str(), nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32 | LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR);
    if (!library && sdk) library = LoadLibraryExW(wide(path).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
    if (!library) error = last_error();
    SetThreadErrorMode(mode, nullptr);
    return library;
}

void close_library(void *library) { FreeLibrary(static_cast<HMODULE>(library)); }

void hold_lock(const std::string &path) {
    DWORD shared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    HANDLE file = CreateFileW(wide(path).c_str(), GENERIC_READ, shared, nullptr, OPEN_EXISTING, 0, nullptr);
    if (file == INVALID_HANDLE_VALUE) return;
    // The store locks the first byte.
    OVERLAPPED start = {};
    if (!LockFileEx(file, 0, 0, 1, 0, &start)) CloseHandle(file);
}

// ggml may read the path in the ANSI code page. Windows finds an open library by its bare name.
std::string load_name(const std::string &path) {
    bool plain = std::all_of(path.begin(), path.end(), [](unsigned char next) { return next < 128; });
    return plain ? path : path.substr(path.find_last_of("\\/") + 1);
}

std::string run_program(const std::string &path, const std::string &request, const Output &read) {
    Handle its_input, input, output, its_output, process;
    DWORD size = 0;
    if (!CreatePipe(&its_input.value, &input.value, nullptr, DWORD(request.size() + 16)) || !CreatePipe(&output.value, &its_output.value, nullptr, 1 << 16) ||
        !WriteFile(input.value, request.data(), DWORD(request.size()), &size, nullptr)) {
        return last_error();
    }
    if (std::string error = spawn(process, path, its_input.value, its_output.value); !error.empty()) return error;
    its_input.close();
    its_output.close();
    char buffer[16384];
    while (ReadFile(output.value, buffer, sizeof buffer, &size, nullptr) && read(buffer, size)) {
    }
    return "";
}

} // namespace ggmlpack
#endif
