#include "geodesica/geodesic/context/draft_error.h"

#include <cmath>

#include "geodesica/core/points.h"
#include "geodesica/core/quasi_newton.h"
#include "geodesica/geodesic/local/preconditioner.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {

double measure_draft_error(const Metric& metric, const ConstantMetric& mean, ConstMatrixView codes) {
  constexpr Index segments = 8;
  if (!metric.has_draft()) return HUGE_VAL;
  const Matrix ends = spread_rows(codes, 4);
  std::vector<Polyline> exact;
  for (Index i = 1; i < ends.rows(); ++i) {
    if (ends.row(i - 1) != ends.row(i))
      exact.push_back({straight_line(ends.row(i - 1), ends.row(i), segments), Vector::Ones(segments), false, true});
  }
  measure_all(metric, exact);
  std::vector<Polyline> drafts = exact;
  for (Polyline& line : drafts) line.draft = true;
  measure_all(metric, drafts);

  double worst = exact.empty() ? HUGE_VAL : 0;
  for (size_t i = 0; i < exact.size(); ++i) {
    const Vector chords = exact[i].energies.cwiseSqrt();
    const Matrix push = mean.whiten_covectors((drafts[i].gradient - exact[i].gradient).middleRows(1, segments - 1)) / 2;
    // A line that gives way to a false gradient g gets longer by ½·gᵀH⁻¹g.
    const double drift = dot(push, Preconditioner(mean.norms(differences(exact[i].nodes)), chords, 1).solve(push)) / 2;
    const double error = (drafts[i].energies.cwiseSqrt() - chords).lpNorm<1>() + drift;
    if (!std::isfinite(error)) return HUGE_VAL;
    worst = std::max(worst, error);
  }
  return worst / segments;
}

}  // namespace geodesica
