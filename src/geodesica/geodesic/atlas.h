#pragma once

#include "geodesica/core/parallel.h"
#include "geodesica/geodesic/lockstep.h"
#include "geodesica/geodesic/preconditioner.h"
#include "geodesica/geodesic/roadmap.h"

namespace geodesica {

/// What all problems under one metric share: the mean metric and the roadmap, each made when first needed.
/// Without codes, or away from them, a pair gets its own.
class Atlas {
 public:
  Atlas(std::shared_ptr<const Metric> metric, Matrix codes);

  [[nodiscard]] const Metric& metric() const { return *metric_; }

  /// Whether the roadmap is a grid, which covers the space and not only the codes.
  [[nodiscard]] bool has_grid() const { return metric_->dim() == 2 || metric_->dim() == 3; }

  /// The codes' standard deviation along each axis, or 1 where they have none.
  [[nodiscard]] RowVector scale() const;

  /// For work along `nodes`.
  Task<std::shared_ptr<const MeanMetric>> mean_metric(Probe& probe, const Matrix& nodes) const;

  /// The shortest route, and others that may turn out shorter; none if there is no roadmap.
  Task<std::vector<Route>> routes(Probe& probe, RowVector a, RowVector b) const;

 private:
  [[nodiscard]] bool covers(const RowVector& point) const;

  std::shared_ptr<const Metric> metric_;
  Matrix codes_;
  RowVector variances_;
  RowVector low_;  ///< The corners of the grid; empty if the codes do not span a box.
  RowVector high_;
  Lazy<std::shared_ptr<const MeanMetric>> mean_metric_;
  Lazy<Roadmap> roadmap_;
};

}  // namespace geodesica
