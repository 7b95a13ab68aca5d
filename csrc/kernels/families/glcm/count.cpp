// Two ways to count pairs. With few levels, each level is a bit plane and a cell is the popcount of
// two planes. With many, each pair increments a table.
#include "glcm.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr int kPlanes = 8;
constexpr Index kPlaneBlockWords = 128; // All the planes of a block fit the first-level cache.
constexpr Index kKeyBuffer = 2048;
constexpr int kTableCopies = 4;

// A table is laid out by diagonals, so the cells that smooth images hit share cache lines.
struct Keys {
  int shift;
  bool symmetric;

  Index size() const { return Index{1} << 2 * shift; }
  // The padding keeps the copies of a cell from sharing their low address bits.
  Index copy_stride() const { return size() + 80; }

  TEXFEAT_INLINE void write64(const uint8_t* __restrict first, const uint8_t* __restrict second,
                              uint16_t* __restrict out) const {
    const uint16_t side = uint16_t(1 << shift);
    const uint8_t wrap = uint8_t(side - 1);
    if (symmetric) {
      for (int k = 0; k < 64; ++k) {
        const uint8_t low = min(first[k], second[k]), high = max(first[k], second[k]);
        out[k] = uint16_t(uint8_t(high - low) * side + low);
      }
    } else {
      for (int k = 0; k < 64; ++k)
        out[k] = uint16_t(uint8_t((second[k] - first[k]) & wrap) * side + first[k]);
    }
  }

  TEXFEAT_INLINE Cell cell(uint32_t key, uint32_t count) const {
    const uint32_t wrap = (1u << shift) - 1;
    return {uint16_t(key & wrap), uint16_t((key + (key >> shift)) & wrap), count};
  }
};

// Calls tally(keys, count) with the keys of all the pairs, a buffer at a time.
template <class Tally>
void for_each_key_buffer(const LevelLine line, Index offset, Index starts, const Keys keys,
                         Tally tally) {
  const Index first = max<Index>(0, -offset), second = max<Index>(0, offset);
  uint16_t buffer[kKeyBuffer + 64];
  Index filled = 0;
  for (Index p = 0; p < starts; p += 64) {
    const uint64_t pairs = inside_bits(line.inside + p + first) &
                           inside_bits(line.inside + p + second) & low_bits(starts - p);
    keys.write64(line.level + p + first, line.level + p + second, buffer + filled);
    filled += ~pairs ? compress(buffer + filled, pairs) : 64;
    if (filled >= kKeyBuffer) {
      tally(buffer, filled);
      filled = 0;
    }
  }
  tally(buffer, filled);
}

// For regions that touch few cells: note each key on its first hit, and never scan the table.
Index count_sparse(const LevelLine& line, Index offset, Index starts, const Keys keys,
                   uint32_t* table, uint16_t* hit) {
  Index size = 0;
  for_each_key_buffer(line, offset, starts, keys, [&](const uint16_t* buffer, Index count) {
    for (Index k = 0; k < count; ++k) {
      const uint16_t key = hit[size] = buffer[k];
      size += table[key]++ == 0;
    }
  });
  return size;
}

// Neighbouring pairs often hit the same cell. Taking copies of the table in turn keeps an increment
// from waiting for the one before it.
template <int kCopies>
Index count_dense(const LevelLine& line, Index offset, Index starts, const Keys keys,
                  uint32_t* table, uint16_t* hit) {
  const Index stride = keys.copy_stride();
  for_each_key_buffer(line, offset, starts, keys, [&](const uint16_t* buffer, Index count) {
    Index k = 0;
    for (; k + 8 <= count; k += 8)
      unrolled<8>([&]<int n>() TEXFEAT_LAMBDA { ++(table + n % kCopies * stride)[buffer[k + n]]; });
    for (; k < count; ++k) ++table[buffer[k]];
  });
  Index size = 0;
  for (Index first = 0; first < keys.size(); first += 64) {
    const uint64_t used = gather_bits<uint32_t>([&](int k) TEXFEAT_LAMBDA {
      uint32_t* at = table + first + k;
      Vec<uint32_t> sum = load(at);
      for (int copy = 1; copy < kCopies; ++copy) {
        sum += load(at + copy * stride);
        store(at + copy * stride, Vec<uint32_t>{});
      }
      if (kCopies > 1) store(at, sum);
      return bits_at_least(to_real(Ints(sum)), splat(1.0f));
    });
    size += list_bits(used, uint16_t(first), hit + size);
  }
  return size;
}

// Adds the pairs whose later pixel has level kLevel, by the earlier one's. A symmetric matrix needs
// only the levels from there up, each with its mirror image in the same popcount.
template <int kLevel, bool kSymmetric>
void add_plane_pairs(const uint64_t (*later)[kPlaneBlockWords], const uint64_t* earlier,
                     Index stride, Index words, uint32_t* counts) {
  constexpr int kFirst = kSymmetric ? kLevel : 0;
  Words sums[kPlanes] = {};
  for (Index w = 0; w < words; w += kWordLanes)
    unrolled<kPlanes - kFirst>([&]<int n>() TEXFEAT_LAMBDA {
      constexpr int k = kFirst + n;
      Words pairs = load(later[kLevel] + w) & load(earlier + k * stride + w);
      if (kSymmetric && n) pairs |= load(later[k] + w) & load(earlier + kLevel * stride + w);
      sums[k] += popcount(pairs);
    });
  // A block's counts fit 16 bits, so four of them cross the lanes together.
  for (int k = kFirst / 4 * 4; k < kPlanes; k += 4) {
    const uint64_t packed =
        sum_lanes(sums[k] | sums[k + 1] << 16 | sums[k + 2] << 32 | sums[k + 3] << 48);
    for (int n = 0; n < 4; ++n) counts[k + n] += uint16_t(packed >> 16 * n);
  }
}

} // namespace

PairCounter::PairCounter(const Region& region, Index rows, const GlcmSettings& settings,
                         Scratch& scratch)
    : region_(region), rows_(rows), settings_(settings), scratch_(scratch), work_(scratch),
      line_(quantise(region, {settings.levels, region.intensity.levels, false},
                     settings.distance < region.pixels.cols ? settings.distance : 0, work_)),
      cells_(work_.take<Cell>(min<Index>(region.count, settings.levels * settings.levels) + 1)) {
  if (kFastPopcount && settings.levels <= kPlanes) split_into_planes();
}

Matrix PairCounter::count(Direction direction) {
  const Index distance = settings_.distance;
  if ((direction != Direction::deg90 && distance >= region_.pixels.cols) ||
      (direction != Direction::deg0 && distance >= region_.pixels.rows))
    return {cells_, 0};
  const Index offset = line_.offset(direction, distance);
  // The earlier pixel of a pair is among this many.
  const Index starts = min(rows_ * line_.stride, line_.size - max(offset, -offset));
  return {cells_, planes_ ? count_by_planes(offset, starts) : count_by_table(offset, starts)};
}

void PairCounter::split_into_planes() {
  const LevelLine line = line_;
  const Index words = (line.size + 63) / 64, spare = 2 * kWordLanes;
  const Index stride = plane_stride_ = words_for(line.size) + spare;
  uint64_t* planes = planes_ = work_.take<uint64_t>(kPlanes * stride);
  for (Index w = 0; w < words; ++w) {
    uint64_t bits[kPlanes] = {};
    for (int k = 0; k < 64; k += kLanes<uint8_t>) {
      const Bytes level = load(line.level + 64 * w + k) | ~load(line.inside + 64 * w + k);
      for (int i = 0; i < kPlanes; ++i) bits[i] |= bits_equal(level, splat(uint8_t(i))) << k;
    }
    for (int i = 0; i < kPlanes; ++i) planes[i * stride + w] = bits[i];
  }
  for (int i = 0; i < kPlanes; ++i)
    for (Index w = 0; w < spare; w += kWordLanes) store(planes + i * stride + words + w, Words{});
}

Index PairCounter::count_by_planes(Index offset, Index starts) {
  const Index ahead = max(offset, -offset), words = words_for(starts);
  const Words last_bits = first_bits(starts - 64 * (words - kWordLanes));
  const bool symmetric = settings_.symmetric;
  uint32_t counts[kPlanes][kPlanes] = {}; // By the level of the later pixel, then the earlier.
  for (Index block = 0; block < words; block += kPlaneBlockWords) {
    const Index size = min(kPlaneBlockWords, words - block);
    alignas(kVectorBytes) uint64_t later[kPlanes][kPlaneBlockWords];
    for (int k = 0; k < kPlanes; ++k) {
      for (Index w = 0; w < size; w += kWordLanes)
        store(later[k] + w, load_bits(planes_ + k * plane_stride_ + block + w, ahead));
      uint64_t* last = later[k] + size - kWordLanes;
      if (block + size == words) store(last, load(last) & last_bits);
    }
    unrolled<kPlanes>([&]<int i>() TEXFEAT_LAMBDA {
      if (i >= settings_.levels) return;
      const auto add = symmetric ? add_plane_pairs<i, true> : add_plane_pairs<i, false>;
      add(later, planes_ + block, plane_stride_, size, counts[i]);
    });
  }
  Index size = 0;
  for (int i = 0; i < settings_.levels; ++i)
    for (int j = symmetric ? i : 0; j < settings_.levels; ++j) {
      const uint32_t count = symmetric || offset < 0 ? counts[i][j] : counts[j][i];
      cells_[size] = {uint16_t(i), uint16_t(j), count};
      size += count != 0;
    }
  return size;
}

Index PairCounter::count_by_table(Index offset, Index starts) {
  const Keys keys{max(3, 32 - __builtin_clz(settings_.levels - 1)), settings_.symmetric};
  Workspace work(scratch_);
  uint16_t* hit = work.take<uint16_t>(keys.size());
  uint32_t* table = zeroed_counters(scratch_, kTableCopies * keys.copy_stride());
  const auto count = region_.count < keys.size() / 4   ? count_sparse
                     : region_.count < keys.size() * 4 ? count_dense<1>
                                                       : count_dense<kTableCopies>;
  const Index size = count(line_, offset, starts, keys, table, hit);
  Cell* cells = cells_;
  for (Index k = 0; k < size; ++k) {
    const uint32_t key = hit[k];
    cells[k] = keys.cell(key, table[key]);
    table[key] = 0;
  }
  return size;
}

} // namespace texfeat::TEXFEAT_TARGET
