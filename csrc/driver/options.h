// A family's options, as numbers by name. They are checked only as far as memory safety
// needs: the messages that users see come from Python.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kernels/api.h"

namespace texfeat {

class Options {
public:
  std::map<std::string, std::vector<Index>> lists;
  std::map<std::string, double> reals{};
};

} // namespace texfeat
