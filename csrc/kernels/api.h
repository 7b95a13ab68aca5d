// What the driver and the kernels share. Everything here is plain data: an inline function would be
// compiled once per instruction set, and the linker could keep a copy the processor cannot run.
#pragma once

#include <cstddef>
#include <cstdint>

namespace texfeat {

using Index = std::ptrdiff_t;

// Keeps every count of pixels or of pairs, even doubled, within 32 bits.
constexpr Index kMaxPixels = 2'000'000'000;
constexpr int kMaxLevels = 256;
constexpr int kMaxPoints = 32;
constexpr int kMaxRadius = 128;
// Keeps a window's sum of fourth powers within 64 bits.
constexpr int kMaxWindow = 2047;

enum class PixelType { u8, i8, u16, i16, u32, i32, u64, i64, f32, f64 };

struct Range {
  double low, high;
};

struct Box {
  Index row, col, rows, cols;
};

// An image as the caller holds it. Strides are in bytes and may be negative.
struct Strided {
  const char* data;
  PixelType type;
  Index rows, cols;
  bool colour;
  Index row_stride, col_stride, channel_stride;
};

// One channel with contiguous rows. Kernels may read past a row, but never at or past `end`.
struct Pixels {
  const char* data;
  const char* end;
  PixelType type;
  Index rows, cols, stride;
};

// 0xFF inside and 0 outside, in scratch memory. Without `data`, every pixel is inside.
struct Mask {
  const uint8_t* data;
  Index stride;
};

// How a stored value v becomes the intensity I = (clip(v) - origin) * scale.
struct Intensity {
  Range clip;
  double origin, scale;
  Range levels;     // The values that the first and last grey level stand for.
  bool plain_bytes; // I = v in 0..255, so narrow lanes are exact.
};

// The pixels that one row of features describes, cut to their bounding box.
struct Region {
  Pixels pixels;
  Mask mask;
  Index count;
  Intensity intensity;
  Index top = 0, left = 0; // Where it starts in its image.
};

// Square windows, cut to a region, whose centres are `step` apart from (first_row, 0) on.
struct Windows {
  Index half, step, first_row, rows, cols;
};

struct Survey {
  double min, max, sum, variance;
};

// Why features are NaN, as bits.
enum Gap : unsigned {
  kNoGap = 0,
  kNoPixels = 1,
  kNoPairs = 2,
  kNoCentres = 4,
  kSmallBox = 8,
  kNegativeValues = 16,
};

//  135  90  45      A direction is a step from the pixel x to a neighbour.
//     \  | /
//       x -- 0
enum class Direction { deg0, deg45, deg90, deg135 };

// The directions that are averaged or merged into one set of columns: bit k is Direction k.
using Directions = unsigned;

constexpr int kGlcmStatistics = 22;
constexpr int kGlrlmStatistics = 7;

// In the order of texfeat/families/focus.py.
// clang-format off
enum Measure {
  kAcmo, kBren, kCont, kCurv, kDcte, kDctr, kGder, kGlva, kGllv, kGlvn, kGrae, kGrat, kGras, kHelm,
  kHise, kHisr, kLape, kLapm, kLapv, kLapd, kSfil, kSfrq, kTeng, kTenv, kVola, kWavs, kWavv, kWavr,
  kFocusMeasures
};
// clang-format on

struct GlcmSettings {
  int levels;
  Index distance;
  bool symmetric;
  uint32_t wanted; // Bit k asks for statistic k.
};

struct GlrlmSettings {
  int levels;
  bool relative;
};

struct LbpTap {
  int row, col, weight;
};

struct LbpSample {
  int tap_count;
  LbpTap taps[4];
};

enum class LbpRing { circle3x3, square3x3, sampled };

struct LbpSettings {
  LbpRing ring;
  int points, border;
  LbpSample samples[kMaxPoints];
};

// Working memory, owned by the driver. Blocks are aligned for any vector, hold stale bytes, and may
// be overrun by kScratchSlack bytes.
class Scratch;
constexpr Index kScratchSlack = 1024;
void* take_bytes(Scratch&, Index size);
int scratch_mark(const Scratch&);
void scratch_rewind(Scratch&, int mark);
// All zero when taken. The kernel clears what it touched, which beats clearing all of it.
uint32_t* zeroed_counters(Scratch&, Index count);

Index thread_count(const Scratch&);
// Calls work(context, k, scratch) for k = 0..count-1, on any threads that the driver has idle.
void share_out(Scratch&, Index count, void (*work)(void*, Index, Scratch&), void* context);

struct Kernels {
  // Writes one contiguous channel: the same type, or double for colour deeper than 8 bits.
  void (*flatten)(const Strided&, void* out);
  bool (*all_finite)(const Pixels&);
  void (*exclude_non_finite)(const Pixels&, uint8_t* mask, Index mask_stride);
  // Counts the inside pixels and, if there are any, writes their bounding box.
  Index (*bound)(Mask, Index rows, Index cols, Box* box);
  // Copies the region's box, with each outside pixel taken from the nearest inside.
  void (*fill)(const Pixels&, Mask, void* out);
  // Writes the column after each run of equal labels in a row, and says how many runs there are.
  Index (*find_run_ends)(const Pixels& labels, Index row, uint32_t* ends);
  // Writes the mask of the pixels in `box` that have `label` and are inside `within`.
  void (*match_label)(const Pixels& labels, const Box& box, int64_t label, Mask within, uint8_t*);
  // Counts the region's stored values that are below or above the range.
  Index (*count_outside)(const Region&, Range);
  Survey (*survey)(const Region&, bool moments, Scratch&);

  // Each family writes all its statistics once per set of directions, and returns its Gap bits.
  unsigned (*glcm)(const Region&, const GlcmSettings&, const Directions*, int sets, Scratch&,
                   double* out);
  unsigned (*glrlm)(const Region&, const GlrlmSettings&, const Directions*, int sets, Scratch&,
                    double* out);
  // Shares of the patterns: no ones; m = 1..P-1 ones from bit t, at 1 + t(P-1) + m-1; all; others.
  unsigned (*lbp)(const Region&, const LbpSettings&, Scratch&, double* out);
  unsigned (*focus)(const Region&, uint32_t wanted, Scratch&, double* out);

  // Fills a plane for each wanted statistic.
  void (*glcm_map)(const Region&, const GlcmSettings&, Directions, const Windows&, Scratch&,
                   float* const* planes);

  // These add to zeroed arrays: levels x levels; levels x longest side; the interior pixels.
  void (*glcm_matrix)(const Region&, const GlcmSettings&, Direction, Scratch&, int64_t* out);
  void (*glrlm_matrix)(const Region&, const GlrlmSettings&, Direction, Scratch&, int64_t* out);
  void (*lbp_codes)(const Region&, const LbpSettings&, Scratch&, uint32_t* out);
};

} // namespace texfeat
