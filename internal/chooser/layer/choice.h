// The one choice that a process makes.
#pragma once

#include "plan.h"

namespace ggmlpack {

bool has_cpu();

// Makes the choice. The caller holds the state's lock.
// Without may_refuse, as for a program that cannot be told of an error, the CPU is loaded whatever happens.
void choose(const Request &request, bool may_refuse);

// Makes the default choice, unless one has been made or the application has loaded a CPU level by itself.
void choose_from(const fs::path &folder);

// Makes the default choice if this is the first look at the devices, and ggml has no backend at all.
void choose_if_empty();

} // namespace ggmlpack
