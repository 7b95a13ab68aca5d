#include "batch.h"

#include "dispatch.h"
#include "objects.h"
#include "parallel.h"

namespace texfeat {
namespace {

// Below this much work, starting a thread costs more than it saves.
constexpr Index kPixelsPerThread = 32 * 1024;
constexpr Index kLargeImage = 1 << 20;

void measure_region(const Plan& plan, const Region& region, const Strided& colour, bool may_clip,
                    Scratch& scratch, RowInfo& info, double* row) {
  info.pixels = region.count;
  info.bounds = {region.top, region.left, region.pixels.rows, region.pixels.cols};
  if (may_clip && region.count)
    info.clipped = kernels().count_outside(region, region.intensity.levels, scratch);
  const Outcome outcome = plan.measure(region, colour, scratch, row);
  info.nan_reasons = outcome.nan_reasons;
  info.levels = outcome.levels;
  info.is_scaled = outcome.is_scaled;
}

// The first scratch holds the image, and all of them share its regions.
Rows measure_image(const Plan& plan, const Image& source, Index number, const BatchOptions& options,
                   std::span<Scratch> scratches) {
  Scratch& scratch = scratches[0];
  ScratchScope scope(scratch);
  Region image = whole_region(source.pixels, source.mask, scratch);
  Region tight = tighten(image);
  tight.intensity = image.intensity =
      choose_intensity(tight, options.range, plan.needs_levels(), scratch);

  // An image's own range leaves out a thousandth at each end, which may all lie in one of its
  // parts.
  const bool has_parts = source.labels || options.tile_rows;
  const bool is_trimmed = options.range.kind == ValueRange::kUnset && plan.needs_levels();
  const bool may_clip = !image.intensity.plain_bytes &&
                        (options.range.kind == ValueRange::kGiven || (is_trimmed && has_parts));

  Rows rows;
  const auto measure_each = [&](Index count, auto region_of) {
    rows.info.resize(count, RowInfo{});
    rows.values.resize(count * plan.columns());
    // Many regions get a thread each. A lone one is shared out in bands.
    scratch.team = count == 1 ? scratches : std::span<Scratch>();
    const auto measure_one = [&](Index k, Scratch& own) {
      RowInfo& info = rows.info[k];
      const Region region = region_of(k, info, own);
      info.image = number;
      measure_region(plan, region, source.colour.value_or(source.pixels), may_clip, own, info,
                     rows.values.data() + k * plan.columns());
    };
    if (count == 1) measure_one(0, scratch);
    else parallel_for(count, scratches, measure_one);
  };

  if (source.labels) {
    const Pixels labels = flatten(*source.labels, scratch);
    const std::vector<Object> objects = find_objects(labels);
    measure_each(objects.size(), [&](Index k, RowInfo& info, Scratch& own) {
      info.label = objects[k].label;
      return tighten(object_region(image, labels, objects[k], own));
    });
  } else if (options.tile_rows) {
    const Index height = image.pixels.rows, width = image.pixels.cols;
    const Index across = (width - 1) / options.tile_cols + 1;
    const Index down = (height - 1) / options.tile_rows + 1;
    measure_each(down * across, [&](Index k, RowInfo& info, Scratch&) {
      const Index top = info.tile_top = k / across * options.tile_rows;
      const Index left = info.tile_left = k % across * options.tile_cols;
      return tighten(crop(image, {top, left, std::min(options.tile_rows, height - top),
                                  std::min(options.tile_cols, width - left)}));
    });
  } else {
    measure_each(1, [&](Index, RowInfo&, Scratch&) { return tight; });
  }
  return rows;
}

} // namespace

std::vector<Rows> measure_batch(const Plan& plan, const std::vector<Image>& images,
                                const BatchOptions& options) {
  Index pixels = 0;
  for (const Image& image : images) pixels += image.pixels.rows * image.pixels.cols;
  const Index count = images.size();
  const Index threads = std::min<Index>(options.threads, 1 + pixels / kPixelsPerThread);
  ScratchPool pool(threads);
  std::vector<Rows> rows(count);
  // A few large images would leave threads idle if each had only one.
  if (count < 4 * threads &&
      (pixels > count * kLargeImage || (count && (images[0].labels || options.tile_rows)))) {
    for (Index k = 0; k < count; ++k) {
      rows[k] = measure_image(plan, images[k], k, options, pool.scratches);
      Interruptible::poll();
    }
  } else {
    parallel_for(count, pool.scratches, [&](Index k, Scratch& scratch) {
      rows[k] = measure_image(plan, images[k], k, options, {&scratch, 1});
    });
  }
  return rows;
}

Rows measure_volume(const Plan& plan, const Volume& volume, const BatchOptions& options) {
  ScratchPool pool(options.threads);
  Scratch& scratch = pool.scratches[0];
  ScratchScope scope(scratch);
  scratch.team = pool.scratches;
  Region region = volume_region(volume, scratch);
  if (region.slices == 1 && !volume.outline) region = tighten(region);
  region.intensity = choose_intensity(region, options.range, plan.needs_levels(), scratch);
  Rows rows{{RowInfo{}}, std::vector<double>(plan.columns())};
  const bool may_clip = options.range.kind == ValueRange::kGiven;
  measure_region(plan, region, volume.voxels, may_clip, scratch, rows.info[0], rows.values.data());
  return rows;
}

} // namespace texfeat
