// What the layer loads by itself when it gets no plan.
#pragma once

#include "plan.h"

namespace ggmlpack {

// Loads the best CPU level in the folder that this CPU and system can run, and returns its name or "".
std::string load_best_level(const fs::path &folder);

// Loads without a trial the backends that GGMLPACK_BACKEND names, or else Metal on Apple silicon, whose driver is part
// of the system. Any other driver might end the process, or lack code for the card. It returns the backends' names.
std::vector<std::string> load_untried_backends(const Request &request);

} // namespace ggmlpack
