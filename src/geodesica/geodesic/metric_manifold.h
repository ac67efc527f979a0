#pragma once

#include <memory>

#include "geodesica/geodesic/metric.h"
#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// The tether's strength ε in a new space.
constexpr double default_tether = 0.001;
/// Throws InputError unless it is from 0 to 1000.
void validate_tether(double tether);

/// The manifold of a metric, by numerical solvers. It keeps its roadmap from one call to the next.
class MetricManifold final : public Manifold {
 public:
  /// `codes` (n, dim) show which part of the space matters; there may be none. With them, `tether` is the strength ε of
  /// a tether T (docs/paths.md). Paths, maps and frames are those of M + T; lengths, tensors, volumes and curvatures
  /// stay those of M.
  explicit MetricManifold(std::shared_ptr<const Metric> metric, Matrix codes = {}, double tether = 0,
                          MetricHints hints = {});

  /// M, without the tether.
  [[nodiscard]] const Metric& metric() const;
  /// The tether's strength ε.
  [[nodiscard]] double tether() const;
  /// As they were given.
  [[nodiscard]] const MetricHints& hints() const;

  [[nodiscard]] Index dim() const override { return metric().dim(); }
  [[nodiscard]] Matrix tensors(ConstMatrixView points) const override;
  [[nodiscard]] Vector inner(ConstMatrixView points, ConstMatrixView u, ConstMatrixView v) const override;
  [[nodiscard]] Matrix frame(const RowVector& point) const override;
  /// −∞ where the metric is singular.
  [[nodiscard]] Vector log_volume(ConstMatrixView points) const override;
  [[nodiscard]] std::vector<Path> paths(ConstMatrixView from, ConstMatrixView to,
                                        const SolverOptions& options = {}) const override;
  [[nodiscard]] std::vector<Path> paths_beside(ConstMatrixView from, ConstMatrixView to,
                                               std::span<const Matrix> initial,
                                               const SolverOptions& options = {}) const override;
  [[nodiscard]] Scalars distance(ConstMatrixView from, ConstMatrixView to,
                                 const SolverOptions& options = {}) const override;
  [[nodiscard]] Rows exp(ConstMatrixView points, ConstMatrixView vectors,
                         const SolverOptions& options = {}) const override;
  [[nodiscard]] Rows log(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options = {}) const override;
  [[nodiscard]] Rows transport(ConstMatrixView from, ConstMatrixView to, ConstMatrixView vectors,
                               const SolverOptions& options = {}) const override;
  [[nodiscard]] Scalars curvature(ConstMatrixView points, const SolverOptions& options = {}) const override;

  /// The steps are equal in the decoder's mean, whatever the steering, and the points lie on a smooth curve through the
  /// path's nodes.
  [[nodiscard]] Matrix frames(std::span<const Path> paths, Index count) const override;

  [[nodiscard]] std::unique_ptr<Fan> fan(Matrix points, const SolverOptions& options = {}) const override;
  [[nodiscard]] std::unique_ptr<Chart> chart(const RowVector& center) const override;
  [[nodiscard]] Matrix rough_distances(ConstMatrixView a, ConstMatrixView b) const override;
  [[nodiscard]] Matrix least_distances(ConstMatrixView a, ConstMatrixView b) const override;
  [[nodiscard]] NeighborGraph neighbors(ConstMatrixView points, Index count,
                                        const SolverOptions& options = {}) const override;

 private:
  std::shared_ptr<const class SolverContext> context_;
};

}  // namespace geodesica
