#pragma once

#include "geodesica/core/parallel.h"
#include "geodesica/geodesic/context/mean_metric.h"
#include "geodesica/geodesic/context/tethered_metric.h"
#include "geodesica/geodesic/lockstep.h"
#include "geodesica/geodesic/roadmaps/metric_table.h"
#include "geodesica/geodesic/roadmaps/shared_trees.h"

namespace geodesica {

/// What all problems under one metric share. Each part is made when it is first needed, by the thread that may call
/// the metric; a solver asks for it through `Probe::call`.
class SolverContext {
 public:
  /// `tether` is the ε of T = ε·(variance / dim)·precision.
  SolverContext(std::shared_ptr<const Metric> metric, Matrix codes, double tether);

  [[nodiscard]] Index dim() const { return bare_->dim(); }
  [[nodiscard]] double tether() const { return tether_; }
  /// M, in which lengths are reported.
  [[nodiscard]] const Metric& bare() const { return *bare_; }
  /// M + T, in which paths are shortest.
  [[nodiscard]] const Metric& metric() const;
  /// The lengths under M of segments that have the lengths `steps` under M + T, and a nearly even speed.
  [[nodiscard]] Vector bare_steps(const Matrix& nodes, const Vector& steps) const;

  /// Null if there are no codes that differ.
  [[nodiscard]] const CodeRegion* region() const;
  /// The codes' standard deviation along each axis, or 1 where they have none.
  [[nodiscard]] RowVector scale() const;

  /// What the relaxation of a line needs.
  struct Aids {
    std::shared_ptr<const MeanMetric> mean;
    /// How far the metric's draft may take a segment's length off; infinite if there is no draft or no way to tell.
    double draft_error = HUGE_VAL;
    /// If set, it tells of walls that are too thin for a segment's own chords to show.
    const MetricGrid* grid = nullptr;
  };
  /// Without codes, the mean metric is that along `nodes`.
  Task<Aids> aids(Probe& probe, const Matrix& nodes) const;

  /// A grid costs side^dim rows of the decoder, which is too much above three dimensions.
  [[nodiscard]] bool has_grid() const { return dim() == 2 || dim() == 3; }
  /// Whether there is a grid over the codes, and it holds the point.
  [[nodiscard]] bool covers(ConstRowView point) const;
  /// Over that grid or, in more dimensions, over the codes. Null if there is none.
  [[nodiscard]] const Roadmap* roadmap() const;
  [[nodiscard]] const MetricGrid& grid() const;
  /// That grid as a table, in two dimensions.
  [[nodiscard]] const MetricTable& grid_table() const;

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

  std::shared_ptr<const Metric> bare_;
  Matrix codes_;
  double tether_;
  Lazy<std::unique_ptr<const CodeRegion>> region_;
  Lazy<double> variance_;
  Lazy<TetheredMetric> tethered_;
  Lazy<Aids> aids_;
  Lazy<MetricGrid> grid_;
  Lazy<Roadmap> roadmap_;
  Lazy<SharedTrees> shared_trees_;
  Lazy<MetricTable> grid_table_;
  std::array<Lazy<MetricTable>, table_levels> tables_;
};

}  // namespace geodesica
