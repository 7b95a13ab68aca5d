// The shape of a region in an image. Its contour joins the midpoints of its outer pixel sides, as
// marching squares does. For a volume, texfeat/families/solid.py has the formulas.
#include "shape.h"

#include "kernels/families/family.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

enum ShapeStatistic {
  kArea,
  kPerimeter,
  kCentroidRow,
  kCentroidCol,
  kMajorAxis,
  kMinorAxis,
  kEccentricity,
  kSolidity,
  kTouchesBorder,
  kContourArea,
  kPerimeterToArea,
  kCircularity,
  kElongation,
  kMaxDiameter,
  kShapeStatistics
};

constexpr Statistic kStatistics[] = {
    {kArea, "area"},
    {kPerimeter, "perimeter"},
    {kCentroidRow, "centroid_row"},
    {kCentroidCol, "centroid_col"},
    {kMajorAxis, "major_axis"},
    {kMinorAxis, "minor_axis"},
    {kEccentricity, "eccentricity"},
    {kSolidity, "solidity"},
    {kTouchesBorder, "touches_border"},
    {kContourArea, "contour_area"},
    {kPerimeterToArea, "perimeter_to_area"},
    {kCircularity, "circularity"},
    {kElongation, "elongation"},
    {kMaxDiameter, "max_diameter"},
};

Call configure(const Options&, uint64_t wanted, Settings* stored) {
  store_settings(wanted, stored);
  return {Input::outline, 1, kShapeStatistics};
}

void write_contour(const int64_t* squares, double height, double width, double* out) {
  const auto count = [&](auto... patterns) { return double((... + squares[patterns])); };
  // Two pixels that touch only at a corner are taken to be apart.
  const double corners = count(1, 2, 4, 8) + 2 * count(6, 9), notches = count(7, 11, 13, 14);
  const double across = count(3, 12), down = count(5, 10);
  const double diagonal = __builtin_sqrt(height * height + width * width);
  out[kPerimeter] = (corners + notches) * diagonal / 2 + across * width + down * height;
  out[kContourArea] = out[kArea] + (notches - corners) / 8 * height * width;
  out[kPerimeterToArea] = out[kPerimeter] / out[kContourArea];
  out[kCircularity] = 2 * __builtin_sqrt(3.141592653589793 * out[kContourArea]) / out[kPerimeter];
}

// The axes are those of the ellipse with the same second moments.
void write_axes(const Solid& solid, const double* spacing, double* out) {
  const auto covariance = [&](int a, int b) {
    const double spread = solid.products[a][b] - solid.sums[a] * (solid.sums[b] / solid.count);
    return spread / solid.count * spacing[a] * spacing[b];
  };
  const double down = covariance(1, 1), across = covariance(2, 2), both = covariance(1, 2);
  const double gap = __builtin_sqrt((down - across) * (down - across) / 4 + both * both);
  const double major = (down + across) / 2 + gap, minor = max(0.0, (down + across) / 2 - gap);
  out[kMajorAxis] = 4 * __builtin_sqrt(major);
  out[kMinorAxis] = 4 * __builtin_sqrt(minor);
  out[kEccentricity] = major > 0 ? __builtin_sqrt(min(1.0, 2 * gap / major)) : 0;
  out[kElongation] = major > 0 ? __builtin_sqrt(minor / major) : 1;
}

// The pixels whose centres are in the contour's convex hull, or on it.
Index pixels_in_hull(const Span* spans, Index rows, Workspace& work) {
  Point* points = work.take<Point>(2 * rows + 1);
  Index total = rows;
  for (int side = 1; side >= -1; side -= 2) {
    // In half pixels, and mirrored for the second side, which then is like the first.
    const auto reach = [&](Index r) {
      const bool has_pixels = 0 <= r && r < rows && spans[r].first <= spans[r].last;
      return has_pixels ? 2 * Index{side > 0 ? spans[r].first : -spans[r].last} : 4 * kMaxPixels;
    };
    Index count = 0;
    for (Index r = 0; r <= rows; ++r) {
      const Index between = min(reach(r - 1), reach(r));
      if (between < 4 * kMaxPixels) points[count++] = {2 * r - 1, between};
      if (reach(r) < 4 * kMaxPixels) points[count++] = {2 * r, reach(r) - 1};
    }
    count = keep_convex(points, count, 1);
    for (const Point* a = points; a + 1 < points + count; ++a) {
      const Index height = a[1].line - a->line, shift = a[1].along - a->along;
      for (Index line = a->line + (a->line & 1); line < a[1].line; line += 2) {
        const Index scaled = a->along * height + shift * (line - a->line);
        total -= scaled / (2 * height) + (scaled % (2 * height) > 0); // The first column inside.
      }
    }
  }
  return total;
}

NanReasons measure(const Region& region, const Settings& stored, Scratch& scratch, double* out) {
  require(region.slices == 1, "this shape is for one slice");
  const uint64_t wanted = settings_as<uint64_t>(stored);
  const Index rows = region.pixels.rows, cols = region.pixels.cols;
  const Placement& placement = region.placement;
  const double height = placement.spacing[1], width = placement.spacing[2];
  const Index top = placement.first_row + region.top;
  Workspace work(scratch);
  Span* spans = work.take<Span>(rows);
  Solid solid{};
  survey_outline(outline_of(region, scratch), solid, spans);

  out[kArea] = solid.count * height * width;
  out[kCentroidRow] = double(top) + solid.sums[1] / solid.count;
  out[kCentroidCol] = double(region.left) + solid.sums[2] / solid.count;
  out[kTouchesBorder] = top == 0 || top + rows == placement.image_rows || region.left == 0 ||
                        region.left + cols == placement.image_cols;
  write_contour(solid.cubes, height, width, out);
  write_axes(solid, placement.spacing, out);
  if (wanted & bits_of(kSolidity))
    out[kSolidity] = solid.count / double(pixels_in_hull(spans, rows, work));
  if (wanted & bits_of(kMaxDiameter)) {
    Point* hull = work.take<Point>(2 * rows);
    out[kMaxDiameter] = diameter(hull, convex_hull(spans, rows, 1, hull), height, width);
  }
  return 0;
}

} // namespace

extern constinit const Family kShape{
    .name = "shape",
    .statistics = kStatistics,
    .statistic_count = length_of(kStatistics),
    .configure = configure,
    .measure = measure,
};

} // namespace texfeat::TEXFEAT_TARGET
