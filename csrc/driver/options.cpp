#include "options.h"

#include <cmath>
#include <stdexcept>

namespace texfeat {

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

Numbers option_list(const Options& options, const char* name, Index lowest, Index highest) {
  const auto found = options.lists.find(name);
  if (found == options.lists.end()) throw std::invalid_argument(std::string("no option ") + name);
  for (Index value : found->second)
    if (value < lowest || value > highest) throw std::invalid_argument(std::string("bad ") + name);
  return {found->second.data(), Index(found->second.size())};
}

Index option(const Options& options, const char* name, Index lowest, Index highest) {
  const Numbers given = option_list(options, name, lowest, highest);
  require(given.size == 1, "an option is not one number");
  return given.data[0];
}

double real_option(const Options& options, const char* name) {
  const auto found = options.reals.find(name);
  if (found == options.reals.end()) throw std::invalid_argument(std::string("no option ") + name);
  require(std::isfinite(found->second), "an option is not finite");
  return found->second;
}

} // namespace texfeat
