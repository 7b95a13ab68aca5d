// Grey-level run lengths (Galloway 1975; Chu, Sehgal and Greenleaf 1990).
//
// The statistics need only the runs by level and the runs by length, never the matrix.
//
//     levels     3 3 3 3 5 5 2      A link joins a pixel to an equal one a step on. Erosion keeps
//     links      1 1 1 0 1 0 0      the links that another follows, so each round takes one link
//     eroded     1 1 0 0 0 0 0      from every run, and popcounts give the runs of each length.
//
// The few runs that outlast the rounds are measured one by one.
#include "family.h"
#include "kernels/pixels/levels.h"
#include "kernels/pixels/pixels.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

enum GlrlmStatistic {
  kShortRunEmphasis,
  kLongRunEmphasis,
  kGrayLevelNonuniformity,
  kRunPercentage,
  kRunLengthNonuniformity,
  kLowGrayLevelRunEmphasis,
  kHighGrayLevelRunEmphasis,
  kGlrlmStatistics
};

constexpr Statistic kStatistics[] = {
    {kShortRunEmphasis, "short_run_emphasis"},
    {kLongRunEmphasis, "long_run_emphasis"},
    {kGrayLevelNonuniformity, "gray_level_nonuniformity"},
    {kRunPercentage, "run_percentage"},
    {kRunLengthNonuniformity, "run_length_nonuniformity"},
    {kLowGrayLevelRunEmphasis, "low_gray_level_run_emphasis"},
    {kHighGrayLevelRunEmphasis, "high_gray_level_run_emphasis"},
};

struct GlrlmSettings {
  int levels;
  bool relative;
  DirectionSets directions;
};

Call configure(const Options& options, uint64_t, Settings* stored) {
  const GlrlmSettings settings{.levels = int(option(options, "levels", 2, kMaxLevels)),
                               .relative = option(options, "relative", 0, 1) == 1,
                               .directions = direction_sets(options)};
  store_settings(settings, stored);
  const Input input = settings.relative ? Input::intensities : Input::levels;
  return {input, settings.directions.count, kGlrlmStatistics};
}

// A pixel ends at most four runs, so a byte lane can add up 63 of them.
constexpr Index kBlockPixels = 32 * kVectorBytes;
// Erosion stops when there are no more runs left than this for each vector of links.
constexpr Index kRunsWorthARound = 3;

class RunCounter {
public:
  RunCounter(const Region& region, const GlrlmSettings& settings, Scratch& scratch)
      : work_(scratch), is_large_(has_bands(region.pixels)), pixel_count_(region.count),
        levels_(round_up(settings.levels, 4)),
        line_(quantise(region, level_rule(region, settings, scratch), 1, work_)),
        words_(words_for(line_.size)), margin_(words_for(line_.stride + 1) + 2 * kWordLanes),
        planes_(work_.take<uint64_t>(4 * (words_ + margin_) + margin_)),
        last_edges_(work_.take<uint32_t>(4 * (line_.stride + 1))) {
    for (int k = 0; k <= 4; ++k)
      __builtin_memset(planes_ + k * (words_ + margin_), 0, margin_ * sizeof(uint64_t));
  }

  // Finds the links along `directions`, and adds the runs of each level to `by_level`.
  void link(Directions directions, uint64_t* by_level) {
    const Index size = 64 * words_, part = is_large_ ? 128 * kBlockPixels : size;
    for_each_part(work_.scratch(), (size - 1) / part + 1, [&](Index k, Scratch&) {
      uint64_t found[kMaxLevels];
      __builtin_memset(found, 0, levels_ * sizeof(uint64_t));
      for (Index first = k * part; first < min(size, (k + 1) * part); first += kBlockPixels) {
        const Index count = min(kBlockPixels, size - first);
        alignas(kVectorBytes) uint8_t ends[kBlockPixels] = {};
        for_each_direction(directions, [&](Direction direction) {
          link_block(first, count, step(direction), links(direction), ends);
        });
        add_by_level(line_.level + first, ends, count, found);
      }
      for (int i = 0; i < levels_; ++i) add_count(by_level[i], found[i], is_large_);
    });
  }

  // Adds the runs of each length to `by_length`. This uses up the links.
  void count_lengths(Direction direction, uint64_t* by_length) {
    uint64_t* plane = links(direction);
    Index links_left = count_links(plane), length = 1;
    Index runs = pixel_count_ - links_left; // Those of at least `length` pixels.
    for (;; ++length) {
      const Index longer = links_left - count_after_erosion(plane, step(direction));
      by_length[length] += runs - longer;
      links_left -= longer;
      runs = longer;
      if (runs <= kRunsWorthARound * words_ / kWordLanes) break;
    }
    // The links that are left belong to runs of `length` + 2 pixels or more.
    uint64_t* longer = by_length + length + 1;
    longer[0] += runs - for_each_stretch(direction, [=](Index, Index links) { ++longer[links]; });
  }

  // Calls visit(level, number of links) for each unbroken stretch of links, and counts them.
  template <class Visit> Index for_each_stretch(Direction direction, Visit visit) {
    const uint64_t* plane = links(direction);
    const Index offset = step(direction);
    const double per_step = 1.0 / double(offset);
    uint32_t* last_edges = last_edges_ + int(direction) * (line_.stride + 1);
    constexpr Index kChunkWords = 32;
    Index total = 0;
    // Where stretches start and end is unpredictable, so these loops do not branch on it.
    for (Index first = 0; first < words_; first += kChunkWords) {
      const Index words = min(kChunkWords, words_ - first);
      uint64_t changes[kChunkWords];
      Words any{};
      for (Index w = 0; w < words; w += kWordLanes) {
        store(changes + w, load(plane + first + w) ^ load_bits(plane + first + w, -offset));
        any |= load(changes + w);
      }
      if (!reduce(any, [](Words a, Words b) { return a | b; })) continue;
      uint16_t edges[64 * kChunkWords];
      Index edge_count = 0, stretches = 0;
      for (Index w = 0; w < words; ++w)
        edge_count += list_bits(changes[w], uint16_t(64 * w), edges + edge_count);
      uint32_t link_counts[64 * kChunkWords];
      for (Index k = 0; k < edge_count; ++k) {
        const Index p = 64 * first + edges[k], along = Index((double(p) + 0.5) * per_step);
        uint32_t& last_edge = last_edges[p - along * offset];
        edges[stretches] = edges[k];
        link_counts[stretches] = uint32_t(along) - last_edge;
        last_edge = uint32_t(along);
        stretches += ~plane[p >> 6] >> (p & 63) & 1;
      }
      for (Index k = 0; k < stretches; ++k)
        visit(line_.level[64 * first + edges[k]], link_counts[k]);
      total += stretches;
    }
    return total;
  }

private:
  static LevelRule level_rule(const Region& region, const GlrlmSettings& settings,
                              Scratch& scratch) {
    if (!settings.relative) return {settings.levels, region.intensity.levels, false};
    const ValueSummary found = summarise_values(region, false, scratch);
    return {settings.levels, {found.min, found.max}, true};
  }

  Index step(Direction direction) const {
    const Index offset = line_.offset(direction, 1);
    return max(offset, -offset);
  }
  uint64_t* links(Direction direction) const {
    return planes_ + margin_ + int(direction) * (words_ + margin_);
  }

  // Adds 1 to `ends` for each pixel that is the last of its run.
  void link_block(Index first, Index count, Index offset, uint64_t* plane, uint8_t* ends) const {
    const LevelLine line = line_;
    for (Index at = 0; at < count; at += 64) {
      const Index p = first + at, next = min(p + offset, line.size);
      plane[p / 64] = gather_bits<uint8_t>([&](int k) TEXFEAT_LAMBDA {
        const Bytes inside = load(line.inside + p + k);
        const Bytes linked = Bytes(load(line.level + p + k) == load(line.level + next + k)) &
                             inside & load(line.inside + next + k);
        store(ends + at + k, load(ends + at + k) - (inside ^ linked));
        return bits_equal(linked, ~Bytes{});
      });
    }
  }

  static void add_by_level(const uint8_t* level, const uint8_t* ends, Index count,
                           uint64_t* by_level) {
    Bytes lowest = ~Bytes{}, highest{};
    for (Index p = 0; p < count; p += kVectorBytes) {
      lowest = min(lowest, load(level + p));
      highest = max(highest, load(level + p));
    }
    const int low = reduce(lowest, [](Bytes a, Bytes b) { return min(a, b); });
    const int high = reduce(highest, [](Bytes a, Bytes b) { return max(a, b); });
    for (int i = low & ~3; i <= high; i += 4) {
      Bytes sums[4] = {};
      for (Index p = 0; p < count; p += kVectorBytes)
        for (int k = 0; k < 4; ++k)
          sums[k] = load(level + p) == uint8_t(i + k) ? sums[k] + load(ends + p) : sums[k];
      const uint64_t packed = sum_lanes(sum_octets(sums[0]) | sum_octets(sums[1]) << 16 |
                                        sum_octets(sums[2]) << 32 | sum_octets(sums[3]) << 48);
      for (int k = 0; k < 4; ++k) by_level[i + k] += uint16_t(packed >> 16 * k);
    }
  }

  Index count_links(const uint64_t* plane) const {
    Words sum{};
    for (Index w = 0; w < words_; w += kWordLanes) sum += popcount(load(plane + w));
    return Index(sum_lanes(sum));
  }

  Index count_after_erosion(uint64_t* plane, Index offset) const {
    Words sum{};
    for (Index w = 0, words = words_; w < words; w += kWordLanes) {
      const Words kept = load(plane + w) & load_bits(plane + w, offset);
      store(plane + w, kept);
      sum += popcount(kept);
    }
    return Index(sum_lanes(sum));
  }

  Workspace work_;
  const bool is_large_;
  const Index pixel_count_, levels_;
  const LevelLine line_;
  const Index words_, margin_; // Zero margins round each plane are at least one step long.
  uint64_t* const planes_;
  uint32_t* const
      last_edges_; // For each line of pixels, how far along it the last stretch began or ended.
};

struct Emphases {
  double runs, low, high, nonuniformity;
};

// The sums of R, R / x², R x² and R², where counts[k] is the R of x = k + 1.
Emphases emphases(const uint64_t* counts, Index size) {
  Emphases sums{};
  for (Index k = 0; k < size; ++k) {
    if (counts[k] == 0) continue;
    const double runs = double(counts[k]), square = double(k + 1) * double(k + 1);
    sums.runs += runs;
    sums.low += runs / square;
    sums.high += runs * square;
    sums.nonuniformity += runs * runs;
  }
  return sums;
}

NanReasons measure(const Region& region, const Settings& stored, Scratch& scratch, double* out) {
  const auto& settings = settings_as<GlrlmSettings>(stored);
  const Directions* directions = settings.directions.sets;
  RunCounter counter(region, settings, scratch);
  const Index longest = max(region.pixels.rows, region.pixels.cols);
  // Runs cross bands, so in a large region it is the directions that are shared out.
  const int parts = has_bands(region.pixels) ? 4 : 1;
  for (int set = 0; set < settings.directions.count; ++set, out += kGlrlmStatistics) {
    Workspace work(scratch);
    uint64_t* by_level = work.take_zeroed<uint64_t>(round_up(settings.levels, 4));
    uint64_t* by_length = work.take_zeroed<uint64_t>(parts * (longest + 2));
    counter.link(directions[set], by_level);
    for_each_part(scratch, parts, [&](Index k, Scratch&) {
      for_each_direction(directions[set] & (parts == 1 ? ~0u : 1u << k), [&](Direction direction) {
        counter.count_lengths(direction, by_length + k * (longest + 2));
      });
    });
    for (int part = 1; part < parts; ++part)
      for (Index k = 1; k <= longest; ++k) by_length[k] += by_length[part * (longest + 2) + k];

    const Emphases level = emphases(by_level, settings.levels);
    const Emphases length = emphases(by_length + 1, longest);
    const double runs = level.runs;
    out[kShortRunEmphasis] = length.low / runs;
    out[kLongRunEmphasis] = length.high / runs;
    out[kGrayLevelNonuniformity] = level.nonuniformity / runs;
    out[kRunPercentage] = runs / double(__builtin_popcount(directions[set]) * region.count);
    out[kRunLengthNonuniformity] = length.nonuniformity / runs;
    out[kLowGrayLevelRunEmphasis] = level.low / runs;
    out[kHighGrayLevelRunEmphasis] = level.high / runs;
  }
  return 0;
}

MatrixShape matrix_shape(const Settings& stored, Index rows, Index cols) {
  return {settings_as<GlrlmSettings>(stored).levels, max(rows, cols), PixelType::i64};
}

void write_matrix(const Region& region, const Settings& stored, Scratch& scratch, void* counts) {
  const auto& settings = settings_as<GlrlmSettings>(stored);
  const Direction direction = settings.directions.first();
  int64_t* out = static_cast<int64_t*>(counts);
  RunCounter counter(region, settings, scratch);
  const Index longest = max(region.pixels.rows, region.pixels.cols);
  uint64_t unlinked[kMaxLevels] = {};
  counter.link(1u << int(direction), unlinked);
  counter.for_each_stretch(direction, [&](Index level, Index link_count) {
    ++out[level * longest + link_count];
    --unlinked[level];
  });
  for (int level = 0; level < settings.levels; ++level)
    out[level * longest] += int64_t(unlinked[level]);
}

} // namespace

extern constinit const Family kGlrlm{
    .name = "glrlm",
    .statistics = kStatistics,
    .statistic_count = length_of(kStatistics),
    .configure = configure,
    .measure = measure,
    .matrix_shape = matrix_shape,
    .matrix = write_matrix,
};

} // namespace texfeat::TEXFEAT_TARGET
