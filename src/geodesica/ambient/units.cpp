#include "geodesica/ambient/units.h"

#include "geodesica/core/quantile.h"

namespace geodesica::ambient {
namespace {

/// An offset of this many spreads costs 6 of float32's 24 bits, which leaves a step of a hundredth of the spread 11.
constexpr double largest_offset = 64;
/// Derivatives of the terms hold fourth powers of a distance, and float32 ends at 2^±127.
constexpr int largest_exponent = 16;

}  // namespace

Units Units::of(const Matrix& points) {
  std::vector<double> gaps;
  for (Index i = 1; i < points.rows(); ++i) {
    const double gap = (points.row(i) - points.row(i - 1)).cwiseAbs().maxCoeff();
    if (gap > 0 && std::isfinite(gap)) gaps.push_back(gap);
  }
  if (gaps.empty() || !points.allFinite()) return {};
  const double spread = quantile(Eigen::Map<Vector>(gaps.data(), std::ssize(gaps)), 0.4);
  Units units;
  if (std::abs(std::ilogb(spread)) > largest_exponent) units.unit = std::ldexp(1, std::ilogb(spread));
  RowVector middle(points.cols());
  for (Index axis = 0; axis < middle.size(); ++axis) middle[axis] = median(points.col(axis));
  if (middle.cwiseAbs().maxCoeff() > largest_offset * spread) units.origin = middle;
  return units;
}

}  // namespace geodesica::ambient
