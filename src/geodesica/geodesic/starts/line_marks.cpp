#include "geodesica/geodesic/starts/line_marks.h"

#include <algorithm>

#include "geodesica/manifold/curve.h"

namespace geodesica {
namespace {

/// A stretch turns back if its chord misses this share of its length. An arc does so at 40°.
constexpr double missed_share = 0.02;

}  // namespace

std::vector<double> turning_points(const Metric& metric, const Matrix& codes) {
  Matrix sorted = codes;
  std::ranges::sort(sorted.reshaped());
  const Matrix points = fill_up(sorted, 2 * sorted.rows() - 1);
  // All the points as one stretch, then the halves of each stretch.
  std::vector<Link> stretches{{0, points.rows() - 1}};
  std::vector<size_t> first_halves;
  for (size_t i = 0; i < stretches.size(); ++i) {
    const auto [from, to] = stretches[i];
    first_halves.push_back(to - from > 1 ? stretches.size() : 0);
    if (to - from > 1) stretches.insert(stretches.end(), {{from, (from + to) / 2}, {(from + to) / 2, to}});
  }
  const Vector chords = metric.link_energies(points, stretches).cwiseSqrt();
  Vector lengths = chords;
  std::vector<double> marks;
  for (Index i = chords.size() - 1; i >= 0; --i) {
    const auto half = static_cast<Index>(first_halves[i]);
    if (half == 0) continue;
    lengths[i] = lengths[half] + lengths[half + 1];
    if (chords[i] < (1 - missed_share) * lengths[i]) marks.push_back(points(stretches[half].to, 0));
  }
  std::ranges::sort(marks);
  return marks;
}

}  // namespace geodesica
