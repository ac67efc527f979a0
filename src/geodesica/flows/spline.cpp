// Sums and choices over the bins are products with small fixed matrices, which run on whole vectors.

#include "geodesica/flows/spline.h"

#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::flows {

using namespace net;

namespace {

constexpr double spline_bound = 4;
constexpr double least_bin = 2e-3;

Value clamped(const Value& x, double low, double high) {
  return minimum(combine(Arithmetic::maximum, x, scalar(low)), scalar(high));
}

/// Moves each entry of the last axis one place down, and leaves 0 at the end.
Matrix next_entries() {
  Matrix matrix = Matrix::Zero(Spline::bins, Spline::bins);
  matrix.diagonal(-1).setOnes();
  return matrix;
}

}  // namespace

/// Each has the shape (values, 1).
struct Spline::Bin {
  Value left;
  Value width;
  Value bottom;
  Value height;
  Value slope;  ///< Of the chord.
  Value first_slope;
  Value last_slope;
};

Spline::Knots Spline::place_knots(const Value& logits) {
  const Value odds = map(Function::exp, soft_clamp(logits, 5));
  const Value sizes =
      odds / dense(odds, filled({bins, bins}, 1 / (2 * spline_bound - bins * least_bin))) + scalar(least_bin);
  const Matrix before = Matrix::Ones(bins, bins).triangularView<Eigen::StrictlyUpper>();
  return {dense(sizes, as_constant(before), false, filled({bins}, -spline_bound)), sizes};
}

Spline::Spline(const Value& widths, const Value& heights, const Value& slopes)
    : across_(place_knots(widths)), up_(place_knots(heights)) {
  RowVector inner = RowVector::Ones(bins);
  inner[0] = 0;
  log_slopes_ = slopes * as_values(inner);
}

Spline::Bin Spline::find(const Value& value, const Knots& knots) const {
  // Every value is past the first knot, so exactly one bin is chosen.
  const Value copies = dense(value, filled({1, bins}, 1), false, as_values(RowVector::Unit(bins, 0)));
  const Value passed = combine(Arithmetic::greater, copies, knots.starts);
  const Value chosen = dense(passed, as_constant(Matrix::Identity(bins, bins) - next_entries()));
  const auto pick = [](const Value& entries, const Value& mask) { return dense(entries * mask, filled({bins, 1}, 1)); };
  const auto slope_at = [&](const Value& mask) { return map(Function::exp, soft_clamp(pick(log_slopes_, mask), 5)); };
  const Value width = pick(across_.sizes, chosen);
  const Value height = pick(up_.sizes, chosen);
  return {pick(across_.starts, chosen),
          width,
          pick(up_.starts, chosen),
          height,
          height / width,
          slope_at(chosen),
          slope_at(dense(chosen, as_constant(next_entries()), true))};
}

std::pair<Value, Value> Spline::forward(const Value& x) const {
  const Value inside = clamped(x, -spline_bound, spline_bound);
  const auto [left, width, bottom, height, s, d0, d1] = find(inside, across_);
  // Equations 4 and 5 of the paper.
  const Value t = clamped((inside - left) / width, 0, 1);
  const Value u = scalar(1) - t;
  const Value tu = t * u;
  const Value denominator = s + (d0 + d1 - s - s) * tu;
  const Value y = bottom + height * (s * t * t + d0 * tu) / denominator;
  const Value ratio = s / denominator;
  const Value slope = ratio * ratio * (d1 * t * t + (s + s) * tu + d0 * u * u);
  // Rounding leaves the last knot beside the bound, where the slope need not be 1.
  const Value within = combine(Arithmetic::equal, x, inside);
  return {x + (y - inside) * within, map(Function::log, slope) * within};
}

Value Spline::inverse(const Value& y) const {
  const Value inside = clamped(y, -spline_bound, spline_bound);
  const auto [left, width, bottom, height, s, d0, d1] = find(inside, up_);
  // With r = t / (1 − t), Equation 4 is a quadratic whose root has this form without cancellation.
  const Value p = clamped((inside - bottom) / height, 0, 1);
  const Value q = scalar(1) - p;
  const Value b = d0 * q - d1 * p;
  const Value root = map(Function::sqrt, b * b + scalar(4) * s * s * p * q);
  const Value far = root + map(Function::abs, b);
  const Value rising = combine(Arithmetic::greater, b, scalar(0));
  const Value above = where(rising, (s + s) * p, far);
  const Value below = where(rising, far, (s + s) * q);
  return y + (left + width * above / (above + below) - inside) * combine(Arithmetic::equal, y, inside);
}

}  // namespace geodesica::flows
