// Maps of LBP: each bin is a count over the centres whose neighbours are all within the window.
#include "kernels/maps/window_sums.h"
#include "settings.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

constexpr uint32_t kNoBin = ~0u;

// In the order of pattern_count.
TEXFEAT_INLINE int pattern_of(uint32_t code, int points) {
  const uint32_t rises = code & ~(code << 1 | code >> (points - 1));
  const int all_ones = pattern_count(points) - 2;
  const int arc =
      __builtin_ctzll(rises | uint64_t{1} << 32) * (points - 1) + __builtin_popcount(code);
  const int if_uniform = rises ? arc : code ? all_ones : 0;
  return rises & (rises - 1) ? all_ones + 1 : if_uniform;
}

void map_tile(const Region& region, const LbpSettings& settings, const MapTile& tile,
              Scratch& scratch, float* const* planes) {
  const Index border = settings.border;
  const Box centres{border, border, tile.source.rows - 2 * border, tile.source.cols - 2 * border};
  Workspace work(scratch);
  const auto bins = Plane<uint32_t>::take(tile.source, work);
  if (centres.rows > 0 && centres.cols > 0) {
    const auto counted = Plane<uint32_t>::take(tile.source, work);
    write_codes(crop(region, tile.source), settings, scratch,
                {bins.row(border) + border, counted.data, bins.stride});
    for (Index r = 0; r < centres.rows; ++r) {
      uint32_t* row = bins.row(border + r) + border;
      for (Index c = 0; c < centres.cols; ++c)
        row[c] = counted.row(r)[c] ? settings.bin_of[pattern_of(row[c], settings.points)] : kNoBin;
    }
  }
  const Extent extent = Extent::square(tile.cells.half - border);
  const auto shares = Plane<float>::take({0, 0, tile.cells.rows, tile.cells.cols}, work);
  WindowCounts<float> counts(tile, extent, centres, region.mask.data != nullptr, work);
  for (Index row = 0; row < tile.cells.rows; ++row) {
    counts.advance(row, [=](Index r, Index c) { return bins.at(r, c) != kNoBin; });
    for (Index c = 0; c < tile.cells.cols; c += kLanes<float>)
      store(shares.row(row) + c, 1 / counts.at(c));
  }
  for (uint32_t bin = 0; bin < uint32_t(settings.bins); ++bin) {
    if (!planes[bin]) continue;
    Workspace own(scratch);
    WindowSums<Sums<uint32_t, 1>> sums(tile, extent, centres, own);
    for (Index row = 0; row < tile.cells.rows; ++row) {
      sums.advance(row, [=](Index r, Index c) TEXFEAT_LAMBDA {
        return Sums<uint32_t, 1>{{Vec<uint32_t>(bins.at(r, c) == bin) & 1}};
      });
      tile.write(planes[bin], row, [&](Index col) TEXFEAT_LAMBDA {
        return to_real(Ints(sums.at(col).of[0])) * shares.at(row, col);
      });
    }
  }
}

} // namespace

void map_patterns(const Region& region, const Settings& stored, const Windows& windows,
                  Scratch& scratch, float* const* planes) {
  for_each_tile(region, windows, scratch, [&](const MapTile& tile, Scratch& own) {
    map_tile(region, settings_as<LbpSettings>(stored), tile, own, planes);
  });
}

} // namespace texfeat::TEXFEAT_TARGET
