#include "dispatch.h"

#include <atomic>
#include <stdexcept>

namespace texfeat {

// clang-format off
namespace baseline { extern const Kernels kKernels; }
namespace avx2 { extern const Kernels kKernels; }
namespace avx512 { extern const Kernels kKernels; }
// clang-format on

namespace {

struct Target {
  const char* name;
  const Kernels* kernels;
};

// The features tested here are those that setup.py compiles each target with.
std::vector<Target> detect_targets() {
  std::vector<Target> found{{"baseline", &baseline::kKernels}};
#ifdef __x86_64__
#define HAS __builtin_cpu_supports
  __builtin_cpu_init();
  if (!(HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2") && HAS("popcnt"))) return found;
  found.push_back({"avx2", &avx2::kKernels});
  if (HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") &&
      HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512vpopcntdq") && HAS("avx512vnni"))
    found.push_back({"avx512", &avx512::kKernels});
#undef HAS
#endif
  return found;
}

const std::vector<Target> targets = detect_targets();
std::atomic<const Target*> current = &targets.back();

} // namespace

std::vector<std::string> supported_targets() {
  std::vector<std::string> names;
  for (const Target& target : targets) names.emplace_back(target.name);
  return names;
}

std::string current_target() { return current.load()->name; }

void use_target(const std::string& name) {
  for (const Target& target : targets)
    if (name == target.name) return current.store(&target);
  throw std::invalid_argument("this processor cannot run the instruction set " + name);
}

const Kernels& kernels() { return *current.load()->kernels; }

} // namespace texfeat
