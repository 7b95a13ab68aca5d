// One thread's working memory: a stack of blocks that keep their size from one image to the next.
#pragma once

#include <memory>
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

} // namespace texfeat
