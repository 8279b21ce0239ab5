// What the layer has to know of the CPU when the companion cannot tell it.
#pragma once

#include <string>

namespace ggmlpack {

// Takes a feature's name as the index spells it. Other architectures than x86 always get true: there a level's own
// score function asks the system, and ggml refuses the module. On x86 that function does not ask the system.
bool may_use_feature(const std::string &name);

// Reports whether ggml's own score functions are right here: the system has enabled the vector registers that the CPU has.
bool scores_are_safe();

} // namespace ggmlpack
