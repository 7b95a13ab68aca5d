// The one parallel loop. Its threads start and end within the call, so a fork never finds any.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <span>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "scratch.h"

namespace texfeat {

// While one of these exists, its thread calls `check` now and then between tasks. To stop, it
// throws.
class Interruptible {
public:
  explicit Interruptible(void (*check)()) : check_(check), outer_(std::exchange(current_, this)) {}
  Interruptible(const Interruptible&) = delete;
  ~Interruptible() { current_ = outer_; }

  static void poll() {
    if (!current_ || Clock::now() < current_->due_) return;
    current_->check_();
    current_->due_ = Clock::now() + kInterval;
  }

private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{100};
  static inline thread_local Interruptible* current_ = nullptr;

  void (*const check_)();
  Interruptible* const outer_;
  Clock::time_point due_ = Clock::now() + kInterval;
};

// Calls work(k, scratch) for k = 0..count-1, on up to one thread per scratch, the caller's
// included.
template <class Work> void parallel_for(Index count, std::span<Scratch> scratches, Work work) {
  std::atomic<Index> next = 0;
  std::exception_ptr failure;
  std::once_flag failed;
  const auto drain = [&](Scratch* scratch) {
    try {
      for (Index k; (k = next++) < count;) {
        ScratchScope scope(*scratch);
        work(k, *scratch);
        Interruptible::poll();
      }
    } catch (...) {
      next = count;
      std::call_once(failed, [&] { failure = std::current_exception(); });
    }
  };

  std::vector<std::thread> helpers;
  const Index threads = std::min<Index>(count, scratches.size());
  helpers.reserve(std::max<Index>(threads - 1, 0));
  try {
    for (Index t = 1; t < threads; ++t) helpers.emplace_back(drain, &scratches[t]);
  } catch (const std::system_error&) {
    // The system has no more threads to give, so those running share the work.
  }
  drain(&scratches[0]);
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

} // namespace texfeat
