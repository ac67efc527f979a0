#include "geodesica/geodesic/context/jumps.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {
namespace {

/// Of the way between two codes: far above the rounding of float32, and far below the bends of a decoder.
constexpr double short_step = 1.0 / 512;
/// Over so many halvings, a change that is continuous shrinks by far more than a hundred times.
constexpr int jump_halvings = 18;

/// The squared chords of the two halves of a segment, and of the whole.
Vector halves(const Metric& metric, const RowVector& from, const RowVector& to) {
  constexpr std::array<Link, 3> links{{{0, 1}, {1, 2}, {0, 2}}};
  return metric.link_energies(straight_line(from, to, 2), links);
}

/// Two short steps in a row point the same way. Jumps are absent from both, or unrelated.
bool moves_steadily(const Metric& metric, const RowVector& point, const RowVector& way) {
  const Vector squares = halves(metric, point - short_step * way, point + short_step * way);
  return !squares.allFinite() ||
         (squares.minCoeff() > 0 && squares[2] - squares[0] - squares[1] > std::sqrt(squares[0] * squares[1]));
}

/// Whether the largest change along a segment stays, however closely it is looked at.
bool holds_jump(const Metric& metric, RowVector from, RowVector to) {
  double whole = 0;
  double part = 0;
  for (int k = 0; k < jump_halvings; ++k) {
    const Vector squares = halves(metric, from, to);
    (squares[0] > squares[1] ? to : from) = (from + to) / 2;
    whole = k == 0 ? squares[2] : whole;
    part = squares.head(2).maxCoeff();
  }
  return part > 1e-5 * whole;
}

}  // namespace

void require_no_jumps(const Metric& metric, const Matrix& codes) {
  const Matrix ends = spread_rows(codes, 5);
  const auto end = [&](Index i) -> RowVector { return ends.row(i % ends.rows()); };
  for (Index i = 0; i < 8; ++i) {
    const RowVector way = end(i + 1) - end(i);
    if (moves_steadily(metric, end(i) + (0.17 + 0.09 * static_cast<double>(i)) * way, way)) return;
  }
  for (Index i = 0; i + 1 < ends.rows(); ++i) {
    if (holds_jump(metric, end(i), end(i + 1))) refuse_jumps();
  }
}

void refuse_jumps() {
  throw InputError(
      "the decoder changes only in jumps, so no path can be shortened; give it without the rounding or the quantizer "
      "inside it, or from after that");
}

}  // namespace geodesica
