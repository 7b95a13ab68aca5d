// Each pixel against its 8 or 26 neighbours: how far it is from their mean level (NGTDM, Amadasun
// and King 1989), and how many of them equal it (NGLDM, Sun and Wee 1983).
#include "kernels/families/aggregation.h"
#include "kernels/simd/tally.h"
#include "size_matrix.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

enum ToneStatistic { kCoarseness, kContrast, kBusyness, kComplexity, kStrength, kToneStatistics };
constexpr int kDependence = kToneStatistics;
constexpr Statistic kStatistics[] = {
    {kCoarseness, "coarseness"}, {kContrast, "contrast"},
    {kBusyness, "busyness"},     {kComplexity, "complexity"},
    {kStrength, "strength"},     TEXFEAT_SIZE_STATISTICS(kDependence, "dependence_")};
constexpr NanReasons kNoNeighbours = 1;

// The tone statistics and the dependence ones are averaged apart, as two sets, since a slice can
// have pixels but none with a neighbour.
constexpr int kToneSet = 0, kDependenceSet = 1;

struct NeighbourSettings {
  Aggregation aggregation;
  bool tones, dependence;
  bool counts_lone_pixels;
};

Call configure(const Options& options, uint64_t wanted, Settings* stored) {
  NeighbourSettings settings{aggregation_option(options), (wanted & low_bits(kDependence)) != 0,
                             wanted >> kDependence != 0,
                             option(options, "count_lone_pixels", 0, 1) == 1};
  const Directions directions = settings.aggregation.all;
  require(directions == kInPlane || directions == kInSpace,
          "a neighbourhood is a square or a cube");
  settings.aggregation.sets = 2;
  store_settings(settings, stored);
  return {Input::intensities, 1, kDependence + int{kSizeStatistics}, binning_option(options)};
}

struct Offsets {
  Index each[2 * kDirections], column[9] = {0}; // The latter stay in the pixel's column.
  int count = 0, column_count = 1;

  Offsets(const Line& line, Directions directions) {
    for_each_direction(directions_within(line, directions), [&](Direction direction) {
      for (int sign = 1; sign >= -1; sign -= 2) {
        each[count++] = sign * offset_of(line, direction);
        if (!kSteps[int(direction)].right) column[column_count++] = each[count - 1];
      }
    });
  }
};

constexpr Index kChunk = 1024;

// Tables with a row of levels for each number of neighbours. A pixel outside the region goes to one
// of 64 spare cells at the end.
class NeighbourCounter {
public:
  NeighbourCounter(const LevelLine& line, const Offsets& offsets, Index pixels, Workspace& work)
      : line_(line), offsets_(offsets), cells_((offsets.count + 1) * line.levels),
        dependence_(cells_ + 64, pixels, work), tones_(cells_ + 64, pixels, work) {}

  void add_dependence(Index first, Index end) {
    const LevelLine line = line_;
    uint32_t cells[kChunk];
    Index filled = 0;
    for (Index p = first; p < end; p += 64) {
      if (!inside_bits(line.inside + p)) continue;
      uint8_t equal[64];
      for (int k = 0; k < 64; k += kVectorBytes) {
        Bytes count{};
        for (int n = 0; n < offsets_.count; ++n)
          count -= same_level(line, p + k, p + k + offsets_.each[n]);
        store(equal + k, count);
      }
      uint16_t levels[64];
      find_cells(p, equal, levels, cells + filled);
      filled += 64;
    }
    tally(dependence_.data, dependence_.copy_stride, cells, filled);
  }

  void add_tones(Index first, Index end) {
    const LevelLine line = line_;
    alignas(64) uint8_t in_box[kChunk + 64];
    alignas(64) uint16_t low[kChunk + 64], high[kChunk + 64];
    sum_boxes(line.level, first, end, in_box, low);
    if (line.high) sum_boxes(line.high, first, end, in_box, high);
    uint32_t cells[kChunk];
    uint64_t terms[kChunk];
    Index filled = 0;
    for (Index at = 0; at < end - first; at += 64) {
      if (!inside_bits(line.inside + first + at)) continue;
      uint8_t neighbours[64];
      for (int k = 0; k < 64; k += kVectorBytes) store(neighbours + k, load(in_box + at + k) - 1);
      uint16_t levels[64];
      find_cells(first + at, neighbours, levels, cells + filled);
      // The pixel itself is in the box, which makes no difference to these.
      int32_t offsets[64];
      for (Index k = 0; k < 64; ++k) offsets[k] = levels[k] * in_box[at + k] - low[at + k];
      if (line.high)
        for (Index k = 0; k < 64; ++k) offsets[k] -= high[at + k] << 8;
      for (Index k = 0; k < 64; ++k)
        terms[filled + k] = kOnePixel + uint32_t(__builtin_abs(offsets[k]));
      filled += 64;
    }
    tally(tones_.data, tones_.copy_stride, cells, filled,
          [&](uint64_t& cell, Index k) TEXFEAT_LAMBDA { cell += terms[k]; });
  }

  void add_totals(uint64_t* dependence, uint64_t* pixels, uint64_t* distances) const {
    const bool shared = is_large(line_);
    for (Index k = 0; k < cells_; ++k) {
      add_count(dependence[k], dependence_.total(k), shared);
      add_count(pixels[k], tones_.total(k) / kOnePixel, shared);
      add_count(distances[k], tones_.total(k) % kOnePixel, shared);
    }
  }

private:
  // One addition counts a pixel and its distance. A part of a line has at most 2^22 pixels, and a
  // distance, times the number of neighbours, is under 2^17.
  static constexpr uint64_t kOnePixel = uint64_t{1} << 40;

  // Sums a plane, and counts the inside pixels, over the box round each pixel of a chunk: first
  // through the rows and slices, and then along the row.
  void sum_boxes(const uint8_t* plane, Index first, Index end, uint8_t* counts,
                 uint16_t* sums) const {
    using Halves = Vec<uint16_t>;
    const Index size = end - first;
    for (Index at = 0; at < size + 2; at += kVectorBytes) {
      Bytes count{};
      Halves both{}, odd{}; // The even bytes' sums spill into the odd, and are recovered after.
      for (int n = 0; n < offsets_.column_count; ++n) {
        const Index q = first + at - 1 + offsets_.column[n];
        const Bytes inside = load(line_.inside + q);
        const Halves values = Halves(load(plane + q) & inside);
        count -= inside;
        both += values;
        odd += values >> 8;
      }
      const Halves even = both - (odd << 8);
      store(counts + at, count);
      store(sums + at, interleave<0>(even, odd));
      store(sums + at + kLanes<uint16_t>, interleave<1>(even, odd));
    }
    const auto add_along = [&]<class T>(T* line) TEXFEAT_LAMBDA {
      for (T* at = line; at < line + size; at += kLanes<T>)
        store(at, load(at) + load(at + 1) + load(at + 2));
    };
    add_along(counts);
    add_along(sums);
  }

  TEXFEAT_INLINE void find_cells(Index p, const uint8_t* __restrict rows,
                                 uint16_t* __restrict levels, uint32_t* __restrict cells) const {
    load_levels(line_, p, levels);
    const uint8_t* __restrict inside = line_.inside + p;
    const uint32_t stride = line_.levels, spare = uint32_t(cells_);
    for (uint32_t k = 0; k < 64; ++k) {
      const uint32_t keep = uint32_t(int8_t(inside[k]));
      cells[k] = ((rows[k] * stride + levels[k]) & keep) | ((spare + k) & ~keep);
    }
  }

  const LevelLine line_;
  const Offsets offsets_;
  const Index cells_;
  const Table<uint32_t> dependence_;
  const Table<uint64_t> tones_;
};

// A level that occurs: its pixels, and the sum of their distances from their neighbours' mean.
struct Tone {
  double level, pixels, distance;
};

void write_tone_statistics(const Tone* tones, int count, double* out) {
  double pixels = 0, distance = 0, weighted = 0;
  double contrast = 0, unevenness = 0, complexity = 0, strength = 0; // Over each two levels.
  for (const Tone* a = tones; a < tones + count; ++a) {
    pixels += a->pixels;
    distance += a->distance;
    weighted += a->pixels * a->distance;
    for (const Tone* b = tones; b < a; ++b) {
      const double gap = a->level - b->level, both = a->pixels + b->pixels;
      contrast += a->pixels * b->pixels * gap * gap;
      unevenness += __builtin_fabs(a->level * a->pixels - b->level * b->pixels);
      complexity += gap * (a->pixels * a->distance + b->pixels * b->distance) / both;
      strength += both * gap * gap;
    }
  }
  // IBSI's values for a region that is flat.
  out[kCoarseness] = weighted > 0 ? pixels / weighted : 1e6;
  out[kContrast] = 2 * contrast / max(1, count * (count - 1)) * distance / pixels / pixels / pixels;
  out[kBusyness] = unevenness > 0 ? weighted / (2 * unevenness) : 0;
  out[kComplexity] = 2 * complexity / pixels;
  out[kStrength] = distance > 0 ? 2 * strength / pixels / distance : 0;
}

Means<kSizeStatistics> measure_line(const LevelLine& line, const NeighbourSettings& settings,
                                    Scratch& scratch) {
  const Offsets offsets(line, settings.aggregation.all);
  const int levels = line.levels, rows = offsets.count + 1;
  Workspace work(scratch);
  SizeMatrix dependence(levels, rows, 0, 0, work);
  uint64_t* pixels = work.take_zeroed<uint64_t>(rows * levels);
  uint64_t* distances = work.take_zeroed<uint64_t>(rows * levels);
  for_each_part_of(line, scratch, [&](Index first, Index end, Scratch& own) {
    Workspace part(own);
    NeighbourCounter counter(line, offsets, end - first, part);
    for (Index p = first; p < end; p += kChunk) {
      const Index chunk_end = min(p + kChunk, round_up(end, 64));
      if (settings.dependence) counter.add_dependence(p, chunk_end);
      if (settings.tones) counter.add_tones(p, chunk_end);
    }
    counter.add_totals(dependence.row(1), pixels, distances);
  });

  Means<kSizeStatistics> means;
  double found[kSizeStatistics] = {};
  Tone* tones = work.take<Tone>(levels);
  int count = 0;
  for (int level = 0; settings.tones && level < levels; ++level) {
    Tone tone{level + 1.0, settings.counts_lone_pixels ? double(pixels[level]) : 0, 0};
    for (int row = 1; row < rows; ++row) {
      tone.pixels += double(Index(pixels[row * levels + level]));
      tone.distance += double(Index(distances[row * levels + level])) / row;
    }
    if (tone.pixels) tones[count++] = tone;
  }
  if (count) {
    write_tone_statistics(tones, count, found);
    means.add(kToneSet, found);
  }
  if (const uint64_t total = dependence.count()) {
    dependence.write_statistics(double(total), scratch, found);
    means.add(kDependenceSet, found);
  }
  return means;
}

NanReasons measure(const Region& region, const Settings& stored, Scratch& scratch, double* out) {
  const auto& settings = settings_as<NeighbourSettings>(stored);
  const auto means = aggregate(*region.levels, settings.aggregation, scratch,
                               [&](const LevelLine& line, Index, Scratch& own) {
                                 return measure_line(line, settings, own);
                               });
  double found[2 * kSizeStatistics];
  means.write(2, found);
  __builtin_memcpy(out, found, kToneStatistics * sizeof(double));
  __builtin_memcpy(out + kDependence, found + kSizeStatistics, sizeof found / 2);
  return settings.tones && !means.counts[kToneSet] ? kNoNeighbours : 0;
}

} // namespace

extern constinit const Family kNeighbours{
    .name = "neighbours",
    .statistics = kStatistics,
    .statistic_count = length_of(kStatistics),
    .nan_reasons = {"NGTDM has no pixel with a neighbour"},
    .configure = configure,
    .measure = measure,
};

} // namespace texfeat::TEXFEAT_TARGET
