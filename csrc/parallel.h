// The one parallel loop. Its threads start and end within the call, so a fork never finds any.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <span>
#include <system_error>
#include <thread>
#include <vector>

#include "scratch.h"

namespace texfeat {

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
