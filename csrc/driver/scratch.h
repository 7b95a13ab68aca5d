// One thread's working memory: a stack of blocks that keep their size from one image to the next.
#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "kernels/api.h"

namespace texfeat {

class Scratch {
public:
  void* take(Index size);
  template <class T> T* take(Index count) { return static_cast<T*>(take(count * sizeof(T))); }

  int mark() const { return taken_; }
  void rewind(int mark) { taken_ = mark; }
  uint32_t* zeroed_counters(Index count);
  // Frees the blocks that only large images need.
  void trim();

  // While one image has all the threads to itself: their scratches, this one first.
  std::span<Scratch> team;

private:
  struct Block {
    std::unique_ptr<char, void (*)(void*)> memory{nullptr, std::free};
    Index size = -1;
  };
  static void* reserve(Block&, Index size, Index skew);

  std::vector<Block> blocks_;
  Block counters_;
  int taken_ = 0;
};

// Hands back, when it goes out of scope, all that was taken since it was made.
class ScratchScope {
public:
  explicit ScratchScope(Scratch& scratch) : scratch_(scratch), mark_(scratch.mark()) {}
  ScratchScope(const ScratchScope&) = delete;
  ~ScratchScope() { scratch_.rewind(mark_); }

private:
  Scratch& scratch_;
  int mark_;
};

// A scratch for each thread. They are kept between calls, since fresh pages cost more than a small
// image does.
class ScratchPool {
public:
  // Taken out for the while, as a signal handler could start another call on this thread.
  explicit ScratchPool(Index threads) : owned_(std::move(kept_)) {
    if (Index(owned_.size()) < threads) owned_.resize(threads);
    scratches = {owned_.data(), size_t(threads)};
  }
  ~ScratchPool() {
    for (Scratch& scratch : scratches) {
      scratch.team = {};
      scratch.trim();
    }
    kept_ = std::move(owned_);
  }
  std::span<Scratch> scratches;

private:
  static inline thread_local std::vector<Scratch> kept_;
  std::vector<Scratch> owned_;
};

} // namespace texfeat
