// What the chooser needs of the operating system. All text is UTF-8, and an error is "" where there is none.
#pragma once

#include <functional>
#include <string>

namespace ggmlpack {

// The absolute path by which this library was loaded.
std::string own_path();

// Returns a path in UTF-8 by which this process and its children reach the folder. Only on Linux can that differ.
std::string utf8_name_for(const std::string &folder);

std::string get_variable(const char *name);

// Sets a variable where a driver's getenv sees it.
void set_variable(const std::string &name, const std::string &value);

// Opens a library, or returns null and says why. With sdk, Windows also looks for its imports on PATH.
void *open_library(const std::string &path, bool sdk, std::string &error);
void close_library(void *library);

// What ggml_backend_load is to be told of a module that is open already.
std::string load_name(const std::string &path);

// Takes a shared lock on the file for as long as this process lives. A failure does not matter.
void hold_lock(const std::string &path);

using Output = std::function<bool(const char *, size_t)>;

// Gives the program the request on its input, which stays open for as long as this process wants an answer.
// Its output goes to read, piece by piece, until that returns false. The result says why the program could not start.
std::string run_program(const std::string &path, const std::string &request, const Output &read);

} // namespace ggmlpack
