#include "geodesica/geodesic/draft.h"

#include <cmath>

#include "geodesica/core/points.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {

double measure_draft_error(const Metric& metric, const MeanMetric& mean, ConstMatrixView codes) {
  constexpr Index segments = 8;
  if (codes.rows() < 2 || !metric.has_draft()) return HUGE_VAL;
  const Matrix ends = spread_rows(codes, 4);
  std::vector<Polyline> exact;
  for (Index i = 1; i < ends.rows(); ++i) {
    if (ends.row(i - 1) != ends.row(i))
      exact.push_back({straight_line(ends.row(i - 1), ends.row(i), segments), Vector::Ones(segments)});
  }
  measure_all(metric, exact);
  std::vector<Polyline> drafts = exact;
  for (Polyline& line : drafts) line.draft = true;
  measure_all(metric, drafts);

  double worst = exact.empty() ? HUGE_VAL : 0;
  for (size_t i = 0; i < exact.size(); ++i) {
    const Vector chords = exact[i].energies.cwiseSqrt();
    const Matrix push = (drafts[i].gradient - exact[i].gradient).middleRows(1, segments - 1);
    // The share of the energy that a line gains when it gives way to that push.
    const double drift = push.cwiseProduct(Preconditioner(mean, exact[i]).solve(push)).sum() / exact[i].energies.sum();
    const double error = (drafts[i].energies.cwiseSqrt() - chords).lpNorm<1>() + drift * chords.sum();
    if (!std::isfinite(error)) return HUGE_VAL;
    worst = std::max(worst, error);
  }
  return worst;
}

}  // namespace geodesica
