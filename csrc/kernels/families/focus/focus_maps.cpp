// Maps of the focus measures. The terms are those of the whole image, and a window bounds only
// their means and variances.
#include "formulas.h"
#include "kernels/maps/value_windows.h"
#include "kernels/pixels/centres.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

// Their terms are whole numbers that floats hold exactly, and their sums hardly cancel.
constexpr uint32_t kExactInFloats =
    (kDifferenceMeasures | kStencilMeasures) & ~bits_of(kTenv, kVola);
// Three halvings repeat every 8 pixels.
constexpr Index kWaveletPeriod = 8;

template <class Real, int kPowers>
void map_formula(const Region& region, const MapTile& tile, const Formula& formula,
                 const TermPlanes<Real>& terms, const Plane<int32_t>& inside, Scratch& scratch,
                 float* out) {
  Workspace work(scratch);
  const Extent extent = Extent::square(tile.cells.half);
  const Box& source = tile.source;
  const auto plane_of = [&](Term term) {
    const Plane<Real> plane = terms.of[term];
    return Plane<Real>{plane.row(source.row - terms.area.row) + (source.col - terms.area.col),
                       plane.stride};
  };
  WindowSums<Sums<Real, kPowers>> parts[3];
  for (int k = 0; k < formula.part_count; ++k) parts[k] = {tile, extent, tile.all(), work};
  const bool counts_pixels = formula.over >= kPixels;
  WindowSums<Sums<Real, 1>> totals;
  if (!counts_pixels) totals = {tile, extent, tile.all(), work};
  Box counted = tile.all();
  if (formula.over == kPixelsBeforeLastColumn)
    counted.cols = min(counted.cols, region.pixels.cols - 1 - source.col);
  WindowCounts<Real> counts(tile, extent, counted, region.mask.data != nullptr, work);
  const Real scale = Real(scale_of(formula.measure, region.intensity));

  for (Index row = 0; row < tile.cells.rows; ++row) {
    for (int k = 0; k < formula.part_count; ++k)
      parts[k].advance(row, [plane = plane_of(formula.parts[k].term)](Index r, Index c) {
        Sums<Real, kPowers> powers{{plane.at(r, c)}};
        if constexpr (kPowers == 2) powers.of[1] = powers.of[0] * powers.of[0];
        return powers;
      });
    if (counts_pixels) counts.advance(row, [=](Index r, Index c) { return inside.at(r, c); });
    else
      totals.advance(row, [plane = plane_of(formula.over)](Index r, Index c) {
        return Sums<Real, 1>{{plane.at(r, c)}};
      });
    tile.write(out, row, [&](Index col) TEXFEAT_LAMBDA {
      return scale * formula.value([&](int k) TEXFEAT_LAMBDA { return parts[k].at(col).of[0]; },
                                   [&](int k)
                                       TEXFEAT_LAMBDA { return parts[k].at(col).of[kPowers - 1]; },
                                   counts_pixels ? counts.at(col) : totals.at(col).of[0]);
    });
  }
}

// make(job, planes) writes the terms of `area`, which holds the tile's source.
template <class Real, class Make>
void map_terms(FocusJob job, uint32_t measures, const MapTile& tile, const Box& area, Make make,
               float* const* out) {
  if (!(job.wanted &= measures)) return;
  uint32_t needed = 0;
  for (const Formula& formula : kFormulas)
    needed |= job.wants(formula.measure) ? formula.terms() : 0;
  Workspace work(job.scratch);
  TermPlanes<Real> terms(area, needed & uint32_t(low_bits(kPixels)), work);
  make(job, terms);
  Plane<int32_t> inside{};
  if (job.region.mask.data) inside = inside_plane<int32_t>(job.region, tile.source, work);
  for (const Formula& formula : kFormulas) {
    if (!job.wants(formula.measure)) continue;
    const auto map = formula.moment == Moment::sum ? map_formula<Real, 1> : map_formula<Real, 2>;
    map(job.region, tile, formula, terms, inside, job.scratch, out[formula.measure]);
  }
}

// The source with all that its wavelet bands depend on, starting where the whole image's pattern
// of halvings does.
Box wavelet_area(const Region& region, const MapTile& tile) {
  const Box& source = tile.source;
  const Index above = region.placement.first_row, reach = kWaveletMargin - kWaveletPeriod;
  const auto start = [](Index at) { return max<Index>(0, at) / kWaveletPeriod * kWaveletPeriod; };
  const Index top = max<Index>(0, start(above + source.row - reach) - above);
  const Index left = start(source.col - reach);
  return {top, left, min(region.pixels.rows, source.row + source.rows + reach) - top,
          min(region.pixels.cols, source.col + source.cols + reach) - left};
}

void map_values(const FocusJob& job, const MapTile& tile, float* const* out) {
  if (!job.wants(kGlva, kGlvn, kHisr)) return;
  Workspace work(job.scratch);
  const ValueWindows values(job.region, tile, work);
  if (job.wants(kGlva, kGlvn))
    values.for_each_powers<2>([&](Index row, const auto& sums) {
      for_each_bit(job.wanted & bits_of(kGlva, kGlvn), [&](int measure) {
        tile.write(out[measure], row, [&](Index col) TEXFEAT_LAMBDA {
          const Powers<2> found = sums.at(col).centred();
          const Doubles variance = found.of[2] * found.of[0] / (found.of[0] - 1);
          return measure == kGlva ? variance : variance_per_mean(variance, found.of[1]);
        });
      });
    });
  if (job.wants(kHisr))
    values.for_each_extremes(tile.cells.half, [&](Index row, const auto& extremes) {
      tile.write(out[kHisr], row, [&](Index col) TEXFEAT_LAMBDA {
        return extremes.at(col).of[1] - extremes.at(col).of[0];
      });
    });
}

// A ratio is NaN where any value that it reads is negative.
void blank_ratios(const FocusJob& job, const Windows& windows, float* const* out) {
  const auto blank_tile = [&](const MapTile& tile, Scratch& own) {
    Workspace work(own);
    const ValueWindows values(job.region, tile, work);
    for_each_bit(job.wanted & kRatios, [&](int measure) {
      const Index half = windows.half + (measure == kGlvn ? 0 : kFilterMargin);
      values.for_each_extremes(half, [&](Index row, const auto& extremes) {
        float* cells = out[measure] + tile.first_cell + row * tile.cells_across;
        for (Index col = 0; col < tile.cells.cols; ++col)
          if (extremes.at(col).of[0][0] < 0) cells[col] = float(kNaN);
      });
    });
  };
  for_each_tile(job.region, windows, job.scratch, blank_tile, kFilterMargin);
}

// These two depend on a window's own mean or histogram.
void measure_each_window(const FocusJob& job, const Windows& windows, float* const* out) {
  const uint32_t wanted = job.wanted & bits_of(kAcmo, kHise);
  for_each_part(job.scratch, wanted ? windows.rows : 0, [&](Index row, Scratch& own) {
    for (Index cell = row * windows.cols; cell < (row + 1) * windows.cols; ++cell) {
      const Region window = window_of(job.region, windows, cell);
      double found[kFocusMeasures] = {};
      if (window.count) measure_focus(window, wanted, own, found);
      for_each_bit(wanted, [&](int measure) { out[measure][cell] = float(found[measure]); });
    }
  });
}

} // namespace

void map_focus(const Region& region, const Settings& stored, const Windows& windows,
               Scratch& scratch, float* const* out) {
  Workspace work(scratch);
  const Region whole = filled(region, work);
  // The filters' offset must be the same in every block, so it is not the least value.
  const ValueSummary values{region.intensity.levels.low, kNaN, kNaN, kNaN};
  const uint32_t wanted = settings_as<uint32_t>(stored);
  const bool floats_do = region.intensity.plain_bytes && 2 * windows.half + 1 <= kWidestInFloats;
  const uint32_t in_floats = floats_do ? kExactInFloats : 0;
  const uint32_t in_doubles = (kDifferenceMeasures | kStencilMeasures) & ~in_floats;
  for_each_tile(region, windows, scratch, [&](const MapTile& tile, Scratch& own) {
    const FocusJob job{whole, wanted & ~bits_of(kAcmo), values, own};
    const auto nearest = [](const FocusJob& part, auto& planes) {
      write_differences(part, planes);
      write_stencils(part, planes);
    };
    map_terms<float>(job, in_floats, tile, tile.source, nearest, out);
    map_terms<double>(job, in_doubles, tile, tile.source, nearest, out);
    map_terms<double>(job, kWindowMeasures, tile, tile.source, write_windows, out);
    map_terms<double>(job, kWaveletMeasures, tile, wavelet_area(region, tile), write_wavelets, out);
    map_values(job, tile, out);
  });
  const FocusJob job{whole, wanted, values, scratch};
  measure_each_window(job, windows, out);
  if (wanted & kRatios && summarise_values(region, false, scratch).min < region.intensity.origin)
    blank_ratios(job, windows, out);
}

} // namespace texfeat::TEXFEAT_TARGET
