// Chooses among the builds of the kernels.
#pragma once

#include <string>
#include <vector>

#include "kernels/api.h"

namespace texfeat {

// The instruction sets that this processor runs, slowest first.
std::vector<std::string> supported_targets();
std::string current_target();
void use_target(const std::string& name);

// Those of the current target, which starts as the fastest.
const Kernels& kernels();

} // namespace texfeat
