#pragma once

#include "geodesica/core/parallel.h"
#include "geodesica/geodesic/context/mean_metric.h"
#include "geodesica/geodesic/context/tethered_metric.h"
#include "geodesica/geodesic/graph/shared_trees.h"
#include "geodesica/geodesic/grid/grid_map.h"
#include "geodesica/geodesic/lockstep.h"
#include "geodesica/geodesic/tuning.h"

namespace geodesica {

class DataRoutes;

/// What all problems under one metric share. Each part is made when it is first needed, by the thread that may call
/// the metric; a solver asks for it through `Oracle::run`.
class SolverContext {
 public:
  /// `tether` is the ε of T = ε·(variance / dim)·precision.
  SolverContext(std::shared_ptr<const Metric> metric, Matrix codes, double tether, MetricHints hints = {},
                const Tuning& tuning = {});
  ~SolverContext();

  [[nodiscard]] Index dim() const { return bare_->dim(); }
  [[nodiscard]] double tether() const { return tether_; }
  [[nodiscard]] const Tuning& tuning() const { return tuning_; }
  [[nodiscard]] const MetricHints& hints() const { return hints_; }
  /// M, in which lengths are reported.
  [[nodiscard]] const Metric& bare() const { return *bare_; }
  /// M + T, in which paths are shortest. Throws InputError if the outputs change only in jumps.
  [[nodiscard]] const Metric& metric() const;
  /// The lengths under M of segments that have the lengths `steps` under M + T, and a nearly even speed.
  [[nodiscard]] Vector bare_steps(const Matrix& nodes, const Vector& steps) const;

  /// The same codes and tether under the change of the outputs alone.
  [[nodiscard]] const SolverContext& outputs() const;
  /// The same codes and tether under a much cheaper metric. Null if there is none.
  [[nodiscard]] const SolverContext* stand_in() const;
  /// Null if there are none.
  [[nodiscard]] const Metric* keep_outs() const;
  /// Those of a polyline that have any point in a keep-out.
  [[nodiscard]] std::vector<Index> blocked_segments(const Matrix& nodes) const;
  [[nodiscard]] bool is_blocked(const Matrix& nodes) const { return !blocked_segments(nodes).empty(); }

  /// Null if there are no codes that differ.
  [[nodiscard]] const CodeRegion* region() const;
  /// The codes' standard deviation along each axis, or 1 where they have none.
  [[nodiscard]] RowVector scale() const;

  /// Without codes, it is the mean along `nodes`.
  Task<std::shared_ptr<const MeanMetric>> mean_metric(Oracle& oracle, const Matrix& nodes) const;
  /// Whether the metric has a draft. `mean_metric` must have been asked for.
  [[nodiscard]] bool has_draft() const { return has_draft_; }
  /// The mean metric over some points. Its whitened coordinates tell which of them may be near each other.
  [[nodiscard]] ConstantMetric flattening(ConstMatrixView points) const;

  /// With one latent and codes, its `turning_points`; else none.
  [[nodiscard]] const std::vector<double>& line_marks() const;

  /// A grid costs side^dim rows of the decoder, which is too much above three dimensions.
  [[nodiscard]] bool has_grid() const { return dim() == 2 || dim() == 3; }
  /// Whether there is a grid over the codes, and it holds the point.
  [[nodiscard]] bool covers(ConstRowView point) const;
  /// Over the fine grid or, in more dimensions, over the codes. Null if there is none.
  [[nodiscard]] const Roadmap* roadmap() const;
  /// Along as many codes as the hints allow. Null if there are none.
  [[nodiscard]] const DataRoutes* data_routes() const;
  /// The coarse or the fine grid over the codes; null if there are none.
  [[nodiscard]] const GridMap* grid(GridUse use) const;
  /// A grid around two `ends` that those do not cover.
  [[nodiscard]] std::unique_ptr<GridMap> grid_around(const Matrix& ends) const;

  /// Tables that are measured in every cell, for large batches in two dimensions.
  static constexpr int table_levels = 3;
  [[nodiscard]] static constexpr Index table_side(int level) { return Index{128} << level; }
  [[nodiscard]] Box table_box() const;
  [[nodiscard]] const MetricTable& table(int level) const;
  [[nodiscard]] SharedTrees& shared_trees() const;

 private:
  [[nodiscard]] const TetheredMetric* tethered() const;
  [[nodiscard]] double variance() const;
  [[nodiscard]] Box grid_box() const;
  [[nodiscard]] const std::shared_ptr<const MeanMetric>& shared_mean() const;

  std::shared_ptr<const Metric> bare_;
  Matrix codes_;
  double tether_;
  MetricHints hints_;
  Tuning tuning_;
  Lazy<SolverContext> outputs_;
  Lazy<SolverContext> stand_in_;
  Lazy<bool> is_tested_;
  Lazy<std::shared_ptr<const Metric>> keep_outs_;
  Lazy<DataRoutes> data_routes_;
  Lazy<std::unique_ptr<const CodeRegion>> region_;
  Lazy<double> variance_;
  Lazy<TetheredMetric> tethered_;
  Lazy<std::shared_ptr<const MeanMetric>> mean_;
  mutable std::atomic<bool> has_draft_ = false;
  std::array<Lazy<GridMap>, 2> grids_;
  Lazy<std::vector<double>> line_marks_;
  Lazy<Roadmap> code_roadmap_;
  Lazy<SharedTrees> shared_trees_;
  std::array<Lazy<MetricTable>, table_levels> tables_;
};

}  // namespace geodesica
