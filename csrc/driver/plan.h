// The columns to compute, as a list of calls to the families.
#pragma once

#include <string>
#include <vector>

#include "options.h"
#include "pyramid.h"

namespace texfeat {

// Why a row can have NaN. Bit k of a row's reasons stands for the kth.
std::vector<std::string> all_nan_reasons();
constexpr uint64_t kNoPixels = 1, kTooManyLevels = 2, kBelowFirstLevel = 4, kNoShape = 8,
                   kNoPixelsAtScale = 16;

struct Outcome {
  uint64_t nan_reasons;
  Index levels;   // The most that any family divided the region into.
  bool is_scaled; // Down to `max_side`.
};

class Plan {
public:
  // A region whose shorter side is over `max_side` is shrunk to that, unless it is 0.
  explicit Plan(Index max_side = 0) : max_side_(max_side) {}

  // Appends a column for each of `statistics`, for each of the call's sets in turn.
  void add(const std::string& family, const Options&, const std::vector<std::string>& statistics,
           View = {});

  Index columns() const { return columns_; }
  // Whether any column divides the image's range into levels.
  bool needs_levels() const { return needs_levels_; }
  // `colour` is the whole image that the region is in.
  Outcome measure(const Region&, const Strided& colour, Scratch&, double* row) const;
  // Fills a plane for each column, on the scratch's team.
  void map(const Region&, const Strided& colour, const Windows&, Scratch&, float* out) const;
  // How far beyond a window a map reads.
  Index map_margin() const;

  // The counts or codes behind a plan of one call. `out` is zeroed.
  MatrixShape matrix_shape(Index rows, Index cols) const;
  void write_matrix(const Region&, Scratch&, void* out) const;

private:
  class LevelMaker;
  struct Step {
    Index family_number; // Not a pointer, since the instruction set can change.
    int first_reason;
    View view;
    Settings settings;
    Call call;
    Index first_column;
    std::vector<Index> picks; // The result that each column takes.

    const Family& family() const;
    bool reads_the_same_as(const Step&) const;
    uint64_t run(LevelMaker&, Scratch&, double* columns) const;
  };

  // Runs the steps for which `is_wanted(step)`.
  template <class IsWanted>
  Outcome run(const Region&, const Strided& colour, Scratch&, IsWanted, double* row) const;

  std::vector<Step> steps_;
  Index max_side_, columns_ = 0;
  bool needs_levels_ = false;
};

} // namespace texfeat
