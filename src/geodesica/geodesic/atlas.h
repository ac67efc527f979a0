#pragma once

#include "geodesica/core/parallel.h"
#include "geodesica/geodesic/lockstep.h"
#include "geodesica/geodesic/preconditioner.h"
#include "geodesica/geodesic/roadmap.h"
#include "geodesica/geodesic/table.h"

namespace geodesica {

/// What all problems under one metric share: the mean metric and the roadmap, each made when first needed.
/// Without codes, or away from them, a pair gets its own.
class Atlas {
 public:
  /// A grid route this much longer than the best one may still relax to the shortest path.
  static constexpr double route_slack = 0.12;
  static constexpr Index grid_routes = 4;
  /// A grid route is relaxed only if it is at most this many times as long as the best path so far.
  static constexpr double route_margin = 1.04;

  Atlas(std::shared_ptr<const Metric> metric, Matrix codes);

  [[nodiscard]] const Metric& metric() const { return *metric_; }

  /// Whether the roadmap is a grid, which covers the space and not only the codes.
  [[nodiscard]] bool has_grid() const { return metric_->dim() == 2 || metric_->dim() == 3; }

  /// The codes' standard deviation along each axis, or 1 where they have none.
  [[nodiscard]] RowVector scale() const;

  /// For work along `nodes`.
  Task<std::shared_ptr<const MeanMetric>> mean_metric(Probe& probe, const Matrix& nodes) const;

  /// How far the metric's draft may take a path's length off; infinite if there is no draft or no way to tell.
  Task<double> draft_error(Probe& probe, const MeanMetric& mean) const;

  /// The shortest route, and others that may turn out shorter; none if there is no roadmap.
  Task<std::vector<Route>> routes(Probe& probe, RowVector a, RowVector b) const;

  /// The roadmap over the codes; null if there is none. The calls below are for the thread that may call the metric.
  [[nodiscard]] const Roadmap* roadmap() const;
  /// Whether the grid holds the point.
  [[nodiscard]] bool covers(const RowVector& point) const;

  static constexpr int table_levels = 4;
  [[nodiscard]] static constexpr Index table_side(int level) { return Index{64} << level; }
  [[nodiscard]] bool has_tables() const { return metric_->dim() == 2 && low_.size() > 0; }
  [[nodiscard]] const MetricTable& table(int level) const;
  /// Whether the metric has features that the first table blurs, as strong steering gives it.
  [[nodiscard]] bool is_rough() const;

 private:
  [[nodiscard]] const Grid& grid() const;

  std::shared_ptr<const Metric> metric_;
  Matrix codes_;
  RowVector variances_;
  RowVector low_;  ///< The corners of the grid; empty if the codes do not span a box.
  RowVector high_;
  Lazy<std::shared_ptr<const MeanMetric>> mean_metric_;
  Lazy<double> draft_error_;
  Lazy<bool> rough_;
  Lazy<Grid> grid_;
  Lazy<Roadmap> roadmap_;
  std::array<Lazy<MetricTable>, table_levels> tables_;
};

}  // namespace geodesica
