// Measures of wavelet bands, each rebuilt at full size. With P the low-pass round trip, X is P
// along the rows, Y is P down the columns, and A1 to A3 are one to three levels of both. The
// details are
//
//     Dh = X - A1      Dv = Y - A1      Dd = I - X - Y + A1
//
// No band is ever held whole. Each stage makes a row when a later one asks for it, and remembers
// the last few.
#include "db6.h"
#include "focus.h"

namespace texfeat::TEXFEAT_TARGET {
namespace {

// The rows of one stage. make(k, out) writes rows k to k + kRowsAtOnce - 1, `stride` apart.
template <class Real, int kRowsAtOnce, class Make> class Stage {
public:
  // `memory` is a power of two: how far behind the newest row a reader may be.
  Stage(Index rows, Index cols, Index memory, Workspace& work, Make make)
      : rows(rows), cols(cols), slot_mask_(memory - 1), stride_(db6::row_lanes(cols)),
        data_(work.take<Real>(min(memory, rows + 1) * stride_) + db6::kMargin), make_(make) {}

  TEXFEAT_INLINE const Real* row(Index k) {
    if (k >= made_) make_through(k);
    return slot(k);
  }

  // Rows `first` to `first` + kCount - 1, mirrored at the top and the bottom.
  template <int kCount> TEXFEAT_INLINE void window(Index first, const Real* (&out)[kCount]) {
    if (first >= 0 && first + kCount <= rows) {
      row(first + kCount - 1);
      for (int k = 0; k < kCount; ++k) out[k] = slot(first + k);
    } else {
      for (int k = 0; k < kCount; ++k) out[k] = row(mirror_index(first + k, rows));
    }
  }

  const Index rows, cols;

private:
  Real* slot(Index k) const { return data_ + (k & slot_mask_) * stride_; }

  [[gnu::noinline]] void make_through(Index k) {
    for (; made_ <= k; made_ += kRowsAtOnce) make_(made_, slot(made_), stride_);
  }

  const Index slot_mask_, stride_;
  Real* const data_;
  Make make_;
  Index made_ = 0;
};

// Builds stages out of other stages.
template <class Real> class Pipeline {
public:
  Pipeline(const FocusJob& job, Workspace& work)
      : job_(job), work_(work),
        phases_(work.take<Real>(2 * db6::row_lanes(job.region.pixels.cols))) {}

  auto image(Index memory) {
    const Index cols = job_.region.pixels.cols;
    return stage(job_.region.pixels.rows, cols, memory, [this, cols](Index k, Real* out, Index) {
      load_box(job_.region, {k, 0, 1, cols}, job_.values.min, out, 0);
      db6::mirror_ends(out, cols);
    });
  }

  auto halve_rows(auto& source, Index memory) {
    return stage(db6::halved(source.rows), source.cols, memory,
                 [&source](Index k, Real* out, Index) {
                   const Real* rows[db6::kTaps];
                   source.window(2 * k - 10, rows);
                   db6::halve_rows(rows, source.cols, out);
                   db6::mirror_ends(out, source.cols);
                 });
  }

  auto halve_along(auto& source, Index memory) {
    return stage(source.rows, db6::halved(source.cols), memory,
                 [this, &source](Index k, Real* out, Index) {
                   db6::halve_along(source.row(k), source.cols, phases_, out);
                 });
  }

  // Doubling undoes a halving of `like`, and so gives its number of rows or columns.
  auto double_rows(auto& source, const auto& like) {
    return stage<2>(like.rows, source.cols, 2, [&source](Index k, Real* out, Index stride) {
      const Real* rows[db6::kTaps / 2];
      source.window(k / 2, rows);
      db6::double_rows(rows, source.cols, out, out + stride);
    });
  }

  auto double_along(auto& source, const auto& like, Index memory) {
    const Index cols = like.cols;
    return stage(source.rows, cols, memory, [&source, cols](Index k, Real* out, Index) {
      db6::double_along(source.row(k), cols, out);
    });
  }

private:
  template <int kRowsAtOnce = 1, class Make>
  Stage<Real, kRowsAtOnce, Make> stage(Index rows, Index cols, Index memory, Make make) {
    return {rows, cols, memory, work_, make};
  }

  const FocusJob& job_;
  Workspace& work_;
  Real* const phases_;
};

struct Totals {
  Moments details[3];
  double smooth_energy;
};

template <class Real> struct BandRows {
  const Real *image, *x, *y, *a1, *a2, *a3;
};

template <class Real> class BandSums {
public:
  BandSums(const FocusJob& job, Workspace& work)
      : region_(job.region), lift_(Real(job.lift())),
        inside_(work.take<FlagOf<Real>>(region_.pixels.cols)) {}

  // Without `a2`, only the details are summed.
  [[gnu::noinline]] void add_row(Index r, const BandRows<Real> rows) {
    const Index cols = region_.pixels.cols, chunk = kTermsPerCarry * kLanes<Real>;
    if (r == 0 || region_.mask.data) load_mask(region_, {r, 0, 1, cols}, kLanes<Real>, inside_, 0);
    MomentSums dh = details_[0], dv = details_[1], dd = details_[2];
    Sum<Real> smooth = smooth_;
    for (Index first = 0; first < cols; first += chunk) {
      for (Index c = first; c < min(cols, first + chunk); c += kLanes<Real>) {
        const auto inside = Flags<Real>(load(inside_ + c));
        const Vec<Real> a1 = load(rows.a1 + c), x = load(rows.x + c);
        const Vec<Real> vertical = load(rows.y + c) - a1;
        dh.add(keep_where(inside, abs(x - a1)));
        dv.add(keep_where(inside, abs(vertical)));
        dd.add(keep_where(inside, abs(load(rows.image + c) - x - vertical)));
        if (rows.a2)
          smooth.add_square(keep_where(inside, abs(a1 + lift_) + abs(load(rows.a2 + c) + lift_) +
                                                   abs(load(rows.a3 + c) + lift_)));
      }
      smooth.carry();
    }
    details_[0] = dh, details_[1] = dv, details_[2] = dd;
    smooth_ = smooth;
  }

  Totals totals() {
    return {{details_[0].total(), details_[1].total(), details_[2].total()}, smooth_.total()};
  }

private:
  const Region& region_;
  const Real lift_;
  FlagOf<Real>* const inside_;
  MomentSums details_[3];
  Sum<Real> smooth_;
};

template <class Real> Totals sum_bands(const FocusJob& job) {
  Workspace work(job.scratch);
  Pipeline<Real> make(job, work);
  const bool all_levels = job.wants(kWavr);

  // A3 needs the image up to 77 rows ahead, level 1 up to 38 and level 2 up to 16.
  auto image = make.image(all_levels ? 128 : 16);
  auto short1 = make.halve_rows(image, all_levels ? 64 : 8);
  auto level1 = make.halve_along(short1, all_levels ? 64 : 1);
  auto short2 = make.halve_rows(level1, 1);
  auto level2 = make.halve_along(short2, 32);
  auto short3 = make.halve_rows(level2, 1);
  auto level3 = make.halve_along(short3, 1);

  auto narrow = make.halve_along(image, 1);
  auto x = make.double_along(narrow, image, 1);
  auto y = make.double_rows(short1, image);

  auto a1_wide = make.double_along(level1, image, 8);
  auto a1 = make.double_rows(a1_wide, image);

  auto a2_wide1 = make.double_along(level2, level1, 8);
  auto a2_level1 = make.double_rows(a2_wide1, level1);
  auto a2_wide = make.double_along(a2_level1, image, 8);
  auto a2 = make.double_rows(a2_wide, image);

  auto a3_wide2 = make.double_along(level3, level2, 8);
  auto a3_level2 = make.double_rows(a3_wide2, level2);
  auto a3_wide1 = make.double_along(a3_level2, level1, 8);
  auto a3_level1 = make.double_rows(a3_wide1, level1);
  auto a3_wide = make.double_along(a3_level1, image, 8);
  auto a3 = make.double_rows(a3_wide, image);

  BandSums<Real> sums(job, work);
  for (Index r = 0; r < image.rows; ++r)
    sums.add_row(r, {image.row(r), x.row(r), y.row(r), a1.row(r), all_levels ? a2.row(r) : nullptr,
                     all_levels ? a3.row(r) : nullptr});
  return sums.totals();
}

} // namespace

void measure_wavelets(const FocusJob& job) {
  if (!job.wants(kWavs, kWavv, kWavr)) return;
  const Totals totals = with_lanes(
      job.region, [&]<class Lanes>(Lanes) { return sum_bands<typename Lanes::Real>(job); });
  Moments all{};
  job.out[kWavv] = 0;
  for (const Moments& band : totals.details) {
    all += band;
    job.out[kWavv] += band.variance(job.count());
  }
  job.out[kWavs] = all.sum / job.count();
  job.out[kWavr] = totals.smooth_energy > 0 ? all.squares / totals.smooth_energy : 0;
}

} // namespace texfeat::TEXFEAT_TARGET
