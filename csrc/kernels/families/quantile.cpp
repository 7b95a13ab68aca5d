// Quantiles of a region's intensities: the least value that a share of its pixels do not exceed.
//
// Values become unsigned keys in the same order. A histogram of the keys' top byte says which keys
// can have each rank, and only those go on to the next byte. For 8-bit pixels there is no next.
#include "kernels/families/family.h"
#include "kernels/pixels/pixels.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr int kPercents = 101, kDigits = 256, kCopies = 4;

struct QuantileSettings {
  int count;
  uint8_t percents[kPercents]; // Ascending.
};

struct Wanted {
  const Index* ranks; // Ascending, and from 0.
  int count;
  Index skipped; // The keys that are known to be less.
};

uint8_t key_of(uint8_t value) { return value; }
uint64_t key_of(double value) {
  const auto bits = __builtin_bit_cast(uint64_t, value);
  return bits >> 63 ? ~bits : bits | uint64_t{1} << 63;
}
double value_of(uint8_t key) { return key; }
double value_of(uint64_t key) {
  return __builtin_bit_cast(double, key >> 63 ? key ^ uint64_t{1} << 63 : ~key);
}

template <class Key> void count_digits(const Key* keys, Index size, int shift, uint32_t* totals) {
  uint32_t counts[kCopies][kDigits + 16] = {};
  Index k = 0;
  for (; k + kCopies <= size; k += kCopies)
    unrolled<kCopies>([&]<int n>() TEXFEAT_LAMBDA { ++counts[n][uint8_t(keys[k + n] >> shift)]; });
  for (; k < size; ++k) ++counts[0][uint8_t(keys[k] >> shift)];
  for (int digit = 0; digit < kDigits; ++digit) {
    totals[digit] = 0;
    for (int copy = 0; copy < kCopies; ++copy) totals[digit] += counts[copy][digit];
  }
}

// Reorders the keys, and uses `spare`, which is as long.
template <class Key> void select(Key* keys, Key* spare, Index size, Wanted wanted, double* out) {
  Key varying = 0;
  for (Index k = 0; k < size; ++k) varying |= keys[k] ^ keys[0];
  // The byte that starts at the highest bit in which they differ.
  const int shift = sizeof(Key) == 1 ? 0 : max(0, 56 - __builtin_clzll(uint64_t{varying} | 1));
  uint32_t counts[kDigits] = {}, starts[kDigits];
  if (varying) count_digits(keys, size, shift, counts);
  else counts[uint8_t(keys[0])] = uint32_t(size);
  for (uint32_t digit = 0, start = 0; digit < kDigits; start += counts[digit++])
    starts[digit] = start;
  if (shift)
    for (Index k = 0; k < size; ++k) spare[starts[uint8_t(keys[k] >> shift)]++] = keys[k];
  const Key shared = Key(keys[0] >> 7 >> 1 << 7 << 1);

  Index start = 0;
  for (int digit = 0, first = 0; first < wanted.count; start += counts[digit++]) {
    int end = first;
    while (end < wanted.count && wanted.ranks[end] < wanted.skipped + start + counts[digit]) ++end;
    const Wanted here{wanted.ranks + first, end - first, wanted.skipped + start};
    if (shift && here.count) select(spare + start, keys + start, counts[digit], here, out + first);
    for (; first < end; ++first)
      if (!shift) out[first] = value_of(Key(shared | digit));
  }
}

template <class Lane>
void find_quantiles(const Region& region, const QuantileSettings& settings, Scratch& scratch,
                    double* out) {
  using Key = decltype(key_of(Lane{}));
  const Index rows = region.pixels.rows, cols = region.pixels.cols;
  Workspace work(scratch);
  Lane* values = work.take<Lane>(rows * cols);
  Key* keys = work.take<Key>(region.count + 1);
  load_box(region, {0, 0, rows, cols}, 0, values, cols);
  const Index size = region.count;
  if (const Mask mask = region.mask; mask.data) {
    Key* next = keys;
    for (Index r = 0; r < rows; ++r)
      for (Index c = 0; c < cols; next += mask.data[r * mask.stride + c++] & 1)
        *next = key_of(values[r * cols + c]);
  } else {
    for (Index k = 0; k < size; ++k) keys[k] = key_of(values[k]);
  }
  Index ranks[kPercents];
  for (int k = 0; k < settings.count; ++k)
    ranks[k] = max<Index>(0, (settings.percents[k] * size + 99) / 100 - 1);
  select(keys, work.take<Key>(sizeof(Key) > 1 ? size : 0), size, {ranks, settings.count, 0}, out);
}

Call configure(const Options& options, uint64_t, Settings* stored) {
  const Numbers given = option_list(options, "percents", 0, kPercents - 1);
  QuantileSettings settings{};
  for (Index k = 0; k < given.size; ++k) {
    require(k == 0 || given.data[k] > given.data[k - 1], "the percents must ascend");
    settings.percents[settings.count++] = uint8_t(given.data[k]);
  }
  store_settings(settings, stored);
  return {Input::intensities, 1, settings.count};
}

NanReasons measure(const Region& region, const Settings& stored, Scratch& scratch, double* out) {
  const auto& settings = settings_as<QuantileSettings>(stored);
  with_lanes(region, [&]<class Lanes>(Lanes) {
    find_quantiles<typename Lanes::Pixel>(region, settings, scratch, out);
  });
  const Intensity& intensity = region.intensity;
  for (int k = 0; k < settings.count; ++k) out[k] = (out[k] - intensity.origin) * intensity.scale;
  return 0;
}

} // namespace

extern constinit const Family kQuantile{
    .name = "quantile",
    .configure = configure,
    .measure = measure,
};

} // namespace texfeat::TEXFEAT_TARGET
