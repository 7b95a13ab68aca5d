#include "scratch.h"

#include <cstdlib>
#include <new>
#include <utility>

#include "parallel.h"

namespace texfeat {
namespace {

constexpr Index kAlignment = 64;
constexpr Index kLargestKeptBlock = 8 << 20;

} // namespace

void* Scratch::reserve(Block& block, Index size, Index skew) {
  if (size > block.size) {
    block = {};
    block.memory.reset(
        static_cast<char*>(std::calloc(size + skew + kAlignment + kScratchSlack, 1)));
    if (!block.memory) throw std::bad_alloc();
    block.size = size;
  }
  char* start = block.memory.get() + skew;
  return start + -reinterpret_cast<uintptr_t>(start) % kAlignment;
}

void* Scratch::take(Index size) {
  if (taken_ == Index(blocks_.size())) blocks_.emplace_back();
  // Large blocks all start a page, where they would compete for the same cache sets.
  void* memory = reserve(blocks_[taken_], size, taken_ * 5 % 64 * kAlignment);
  ++taken_;
  return memory;
}

uint32_t* Scratch::zeroed_counters(Index count) {
  return static_cast<uint32_t*>(reserve(counters_, count * sizeof(uint32_t), 0));
}

void Scratch::trim() {
  for (Block& block : blocks_)
    if (block.size > kLargestKeptBlock) block = {};
  if (counters_.size > kLargestKeptBlock) counters_ = {};
}

void* take_bytes(Scratch& scratch, Index size) { return scratch.take(size); }
int scratch_mark(const Scratch& scratch) { return scratch.mark(); }
void scratch_rewind(Scratch& scratch, int mark) { scratch.rewind(mark); }
uint32_t* zeroed_counters(Scratch& scratch, Index count) { return scratch.zeroed_counters(count); }

Index thread_count(const Scratch& scratch) { return std::max<Index>(1, scratch.team.size()); }

void share_out(Scratch& scratch, Index count, void (*work)(void*, Index, Scratch&), void* context) {
  // The team is busy until this returns, so a part cannot share itself out again.
  const std::span<Scratch> team = std::exchange(scratch.team, {});
  parallel_for(count, team.empty() ? std::span(&scratch, 1) : team,
               [&](Index k, Scratch& own) { work(context, k, own); });
  scratch.team = team;
}

} // namespace texfeat
