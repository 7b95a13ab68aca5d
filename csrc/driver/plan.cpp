#include "plan.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>
#include <tuple>

#include "dispatch.h"
#include "parallel.h"
#include "region.h"

namespace texfeat {
namespace {

// A named statistic's position, or a bin's number.
Index position_of(const Family& family, const std::string& name) {
  for (int k = 0; k < family.statistic_count; ++k)
    if (name == family.statistics[k].name) return family.statistics[k].position;
  Index bin = -1;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), bin);
  require(!family.statistics && end == name.data() + name.size() && bin >= 0, "no such statistic");
  return bin;
}

constexpr const char* kOwnReasons[] = {
    "the region has no pixels",
    "the bins give more than 4,096 levels: make them wider",
    "some values lie below the start of the bins: start them lower, or leave those values out",
    "a shape measure divides by zero, as in a region that is one voxel thick",
    "the region is too small for some scale",
};

bool same_levels(const Call& a, const Call& b) {
  const auto key = [](const Call& call) {
    const auto& [rule, count, width, start] = call.binning;
    return std::tie(rule, count, width, start, call.reach);
  };
  return key(a) == key(b);
}

} // namespace

// A region, with the levels that the last call asked for.
class Plan::LevelMaker {
public:
  LevelMaker(const Region& region, Scratch& scratch)
      : region(region), scratch_(scratch), scope_(scratch), mark_(scratch.mark()) {}

  // Gives the reason if there are no levels to be had.
  uint64_t prepare(const Call& call) {
    if (!region.count) return kNoPixelsAtScale;
    if (call.binning.rule == Binning::kNone) return 0;
    if (made_for_ && same_levels(*made_for_, call)) return failure_;
    scratch_.rewind(mark_);
    region.levels = nullptr;
    made_for_ = nullptr;
    const LevelRule rule = kernels().level_rule(region, call.binning, scratch_);
    most_levels = std::max<Index>(most_levels, rule.levels);
    if (call.quantises_images && region.slices == 1) return 0;
    made_for_ = &call;
    failure_ = rule.levels > kMaxLevels ? kTooManyLevels : rule.levels < 1 ? kBelowFirstLevel : 0;
    if (!failure_)
      region.levels = &(line_ = kernels().quantise(region, rule, call.reach, scratch_));
    return failure_;
  }

  Region region;
  Index most_levels = 0;

private:
  Scratch& scratch_;
  const ScratchScope scope_;
  const int mark_;
  const Call* made_for_ = nullptr;
  LevelLine line_{};
  uint64_t failure_ = 0;
};

std::vector<std::string> all_nan_reasons() {
  std::vector<std::string> reasons(std::begin(kOwnReasons), std::end(kOwnReasons));
  for (const Family* const* family = kernels().families; *family; ++family)
    for (const char* reason : (*family)->nan_reasons) reasons.emplace_back(reason ? reason : "");
  require(reasons.size() <= 64, "there are more reasons for NaN than a row has bits");
  return reasons;
}

void Plan::add(const std::string& name, const Options& options,
               const std::vector<std::string>& statistics, View view) {
  const Family* const* families = kernels().families;
  Step step{};
  while (families[step.family_number] && name != step.family().name) ++step.family_number;
  require(families[step.family_number], "no such family");
  const Family& family = step.family();
  step.first_reason =
      int(std::size(kOwnReasons) + step.family_number * std::size(family.nan_reasons));

  std::vector<Index> positions;
  uint64_t wanted = 0;
  for (const std::string& statistic : statistics) {
    const Index position = position_of(family, statistic);
    require(!std::count(positions.begin(), positions.end(), position), "a statistic is repeated");
    positions.push_back(position);
    if (family.statistics) wanted |= uint64_t{1} << position;
  }
  const Call& call = step.call = family.configure(options, wanted, &step.settings);
  for (Index set = 0; set < call.sets; ++set)
    for (Index position : positions) {
      require(position < call.per_set, "no such bin");
      step.picks.push_back(set * call.per_set + position);
    }
  step.first_column = columns_;
  columns_ += step.picks.size();
  step.view = view;
  needs_levels_ |= call.input == Input::levels || call.input == Input::colour ||
                   call.binning.rule == Binning::kImageRange;
  steps_.push_back(std::move(step));
}

const Family& Plan::Step::family() const { return *kernels().families[family_number]; }

bool Plan::Step::reads_the_same_as(const Step& other) const {
  const auto is_plain = [](Input input) {
    return input != Input::colour && input != Input::outline;
  };
  return view == other.view && is_plain(call.input) && is_plain(other.call.input);
}

uint64_t Plan::Step::run(LevelMaker& maker, Scratch& scratch, double* columns) const {
  if (const uint64_t reason = maker.prepare(call)) {
    std::fill_n(columns, picks.size(), std::numeric_limits<double>::quiet_NaN());
    return reason;
  }
  ScratchScope scope(scratch);
  double* found = scratch.take<double>(call.sets * call.per_set);
  const uint64_t reasons = family().measure(maker.region, settings, scratch, found);
  for (Index pick : picks) *columns++ = 0 + found[pick]; // The sum makes 0 of -0.
  return reasons << first_reason;
}

template <class IsWanted>
Outcome Plan::run(const Region& region, const Strided& colour, Scratch& scratch, IsWanted is_wanted,
                  double* row) const {
  if (!region.count) {
    std::fill_n(row, columns_, std::numeric_limits<double>::quiet_NaN());
    return {kNoPixels, 0, false};
  }
  ScratchScope scope(scratch);
  Pyramid pyramid(region, colour, max_side_, scratch);
  std::optional<LevelMaker> maker;
  const Step* previous = nullptr;
  Outcome outcome{0, 0, pyramid.is_too_large()};
  for (const Step& step : steps_) {
    if (!is_wanted(step)) continue;
    if (!previous || !step.reads_the_same_as(*previous)) {
      maker.reset(); // It hands its scratch back before the pyramid takes more.
      maker.emplace(step.call.input == Input::outline  ? region
                    : step.call.input == Input::colour ? pyramid.in_colour(step.view.halvings)
                                                       : pyramid.at(step.view),
                    scratch);
    }
    outcome.nan_reasons |= step.run(*maker, scratch, row + step.first_column);
    outcome.levels = std::max(outcome.levels, maker->most_levels);
    previous = &step;
  }
  return outcome;
}

Outcome Plan::measure(const Region& region, const Strided& colour, Scratch& scratch,
                      double* row) const {
  return run(region, colour, scratch, [](const Step&) { return true; }, row);
}

void Plan::map(const Region& image, const Strided& colour, const Windows& windows, Scratch& scratch,
               float* out) const {
  const Index plane_size = windows.rows * windows.cols;
  const bool may_shrink = max_side_ && 2 * windows.half + 1 > max_side_;
  const auto is_afresh = [&](const Step& step) {
    return !step.family().map || !step.call.can_slide || step.view != View{} || may_shrink;
  };
  std::vector<Index> afresh;
  for (const Step& step : steps_) {
    std::vector<float*> planes(step.call.sets * step.call.per_set);
    for (Index k = 0; k < Index(step.picks.size()); ++k) {
      planes[step.picks[k]] = out + (step.first_column + k) * plane_size;
      if (is_afresh(step)) afresh.push_back(step.first_column + k);
    }
    if (!is_afresh(step)) step.family().map(image, step.settings, windows, scratch, planes.data());
  }
  const auto measure_row = [&](Index row, Scratch& own) {
    double* cell = own.take<double>(columns_);
    for (Index at = row * windows.cols; at < (row + 1) * windows.cols; ++at) {
      run(window_of(image, windows, at), colour, own, is_afresh, cell);
      for (Index column : afresh) out[column * plane_size + at] = float(cell[column]);
    }
  };
  // The threads are busy with the rows, so a window cannot share itself out among them.
  const std::span<Scratch> team = std::exchange(scratch.team, {});
  parallel_for(afresh.empty() ? 0 : windows.rows, team, measure_row);
}

Index Plan::map_margin() const {
  Index margin = 0;
  for (const Step& step : steps_) margin = std::max(margin, step.call.map_margin);
  return margin;
}

MatrixShape Plan::matrix_shape(Index rows, Index cols) const {
  require(steps_.size() == 1 && steps_[0].family().matrix, "this plan has no matrix");
  return steps_[0].family().matrix_shape(steps_[0].settings, rows, cols);
}

void Plan::write_matrix(const Region& region, Scratch& scratch, void* out) const {
  LevelMaker maker(region, scratch);
  require(!maker.prepare(steps_[0].call), "this region has no levels");
  steps_[0].family().matrix(maker.region, steps_[0].settings, scratch, out);
}

} // namespace texfeat
