// A region's shape: the counts and sums that its formulas start from, for any number of slices.
#pragma once

#include "kernels/pixels/line.h"

namespace texfeat::TEXFEAT_TARGET {

// The first and the last inside pixel of a line of pixels. It is empty if last < first.
struct Span {
  int32_t first, last;
};

// A line's number, and a place along it.
struct Point {
  Index line, along;
};

// Writes the vertices of the hull of `count` spans that lie `step` apart, and says how many. They
// go down the first pixels and then down the last, and some come twice.
Index convex_hull(const Span* spans, Index count, Index step, Point* out);
// Keeps, of points in rising order of line, those on the side of their hull where `along` is least
// (`side` 1) or greatest (-1).
Index keep_convex(Point* points, Index count, int side);
// The longest distance between two midpoints of the outer pixel sides.
double diameter(const Point* hull, Index count, double line_spacing, double spacing_along);

// Fills the counts and the moments of a solid, and the span of each row.
void survey_outline(const Line& outline, Solid&, Span* rows);

Solid survey_solid(const Region&, bool with_diameters, Scratch&);

} // namespace texfeat::TEXFEAT_TARGET
