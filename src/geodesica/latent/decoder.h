#pragma once

#include "geodesica/latent/pooling.h"
#include "geodesica/latent/space.h"

namespace geodesica::latent {

/// How far the outputs at some points are from their targets.
struct Misfit {
  /// Each row's squared distance, and its gradient in the point.
  std::function<std::pair<Vector, Matrix>(const Matrix& points, const FloatMatrix& targets)> at;
  Index block_rows;  ///< The most rows in one call.
  bool runs_side_by_side;
};

/// A map from codes to a mean and perhaps a standard deviation σ: a graph, or a user's own function. A space knows no
/// more of it than this. Rows are flat, and their number is checked by the caller.
class Decoder {
 public:
  virtual ~Decoder() = default;

  [[nodiscard]] virtual Index dim() const = 0;
  /// Of the mean.
  [[nodiscard]] virtual const Shape& shape() const = 0;
  [[nodiscard]] virtual bool has_std() const = 0;
  /// False only if the mean is known to have no step in it.
  [[nodiscard]] virtual bool may_jump() const { return true; }
  [[nodiscard]] Index size() const { return element_count(shape()); }

  /// Writes a mean for each point.
  virtual void decode(ConstMatrixView points, float* means) const = 0;
  [[nodiscard]] FloatMatrix means(ConstMatrixView points) const {
    FloatMatrix rows(points.rows(), size());
    decode(points, rows.data());
    return rows;
  }
  /// σ, in the shape of the means.
  [[nodiscard]] virtual FloatMatrix deviations(ConstMatrixView points) const = 0;
  /// The gradient in each point of its mean times its row of `cotangents`.
  [[nodiscard]] virtual Matrix pull(const Matrix& points, const FloatMatrix& cotangents) const = 0;
  /// Between the means times `white` and the targets, with each value's difference times its factor.
  [[nodiscard]] virtual Misfit misfit(double white, const RowVector& factors) const = 0;

  /// The pull-back of a metric on data space. With `mean_only`, all spread about the mean is left out. The metric's own
  /// cost counts only if `runs` that.
  [[nodiscard]] virtual std::shared_ptr<const Metric> pull_back(const SpaceParts& parts, const AmbientMetric& metric,
                                                                bool mean_only) const = 0;
  [[nodiscard]] virtual bool runs(const OwnCost& /*cost*/) const { return false; }

  /// The same with its pictures averaged down.
  [[nodiscard]] virtual std::shared_ptr<const Decoder> pooled(const Pooling& pooling) const = 0;
};

}  // namespace geodesica::latent
