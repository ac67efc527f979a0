// The versions of a manifold's bulk operations that need only exp, log and distance.

#include <algorithm>

#include "geodesica/core/algebra.h"
#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/manifold/manifold.h"

namespace geodesica {
namespace {

/// Riemannian normal coordinates.
class NormalChart final : public Chart {
 public:
  NormalChart(const Manifold& manifold, const RowVector& center)
      : manifold_(manifold),
        center_(center),
        frame_(manifold.frame(center)),
        lowered_(product(frame_, manifold.tensors(center).reshaped(center.size(), center.size()))) {}

  [[nodiscard]] Matrix points(ConstMatrixView coordinates) const override {
    return manifold_.exp(center_.replicate(coordinates.rows(), 1), product(coordinates, frame_)).values;
  }

  [[nodiscard]] Matrix coordinates(ConstMatrixView points) const override {
    return components(logs(points, {}).values);
  }

  /// The Gram determinant of central differences.
  [[nodiscard]] Vector log_volumes(ConstMatrixView at) const override {
    constexpr double step = 1e-4;
    const Index dim = frame_.rows();
    Vector volumes = Vector::Constant(at.rows(), -HUGE_VAL);
    const Matrix steps = step * Matrix::Identity(dim, dim);
    for (Index i = 0; i < at.rows(); ++i) {
      const Matrix around = points(stack_rows(stack_rows(steps, -steps), Matrix::Zero(1, dim)).rowwise() + at.row(i));
      if (!around.allFinite() || (coordinates(around.bottomRows(1)) - at.row(i)).norm() > 0.01 * (1 + at.row(i).norm()))
        continue;
      const Matrix slopes = (around.topRows(dim) - around.middleRows(dim, dim)) / (2 * step);
      const Matrix tensor = manifold_.tensors(around.bottomRows(1)).reshaped(center_.size(), center_.size());
      volumes[i] = std::log(std::max(determinant(product(product(slopes, tensor), slopes.transpose())), 0.0)) / 2;
    }
    return volumes;
  }

  [[nodiscard]] Rows logs(ConstMatrixView points, const SolverOptions& options) const {
    return manifold_.log(center_.replicate(points.rows(), 1), points, options);
  }
  [[nodiscard]] Matrix components(ConstMatrixView vectors) const { return product(vectors, lowered_.transpose()); }

 private:
  const Manifold& manifold_;
  RowVector center_;
  Matrix frame_;
  Matrix lowered_;
};

class LogFan final : public Fan {
 public:
  LogFan(const Manifold& manifold, Matrix points, SolverOptions options)
      : manifold_(manifold), points_(std::move(points)), options_(std::move(options)) {}

  Spokes from(const RowVector& center) override {
    const NormalChart chart(manifold_, center);
    const Rows logs = chart.logs(points_, options_);
    const Matrix components = chart.components(logs.values);
    if (options_.progress) options_.progress(points_.rows(), points_.rows());
    return {components, {components.rowwise().norm(), logs.errors, logs.status}};
  }

 private:
  const Manifold& manifold_;
  Matrix points_;
  SolverOptions options_;
};

}  // namespace

std::unique_ptr<Fan> Manifold::fan(Matrix points, const SolverOptions& options) const {
  require_pairs(points, points, options);
  return std::make_unique<LogFan>(*this, std::move(points), options);
}

std::unique_ptr<Chart> Manifold::chart(const RowVector& center) const {
  return std::make_unique<NormalChart>(*this, center);
}

Matrix Manifold::rough_distances(ConstMatrixView a, ConstMatrixView b) const {
  Matrix distances(a.rows(), b.rows());
  for (Index i = 0; i < a.rows(); ++i) {
    Watchdog::check();
    distances.row(i) = distance(a.row(i).replicate(b.rows(), 1), b).values;
  }
  return distances;
}

void Manifold::require_neighbors(ConstMatrixView points, Index count, const SolverOptions& options) const {
  require_pairs(points, points, options);
  if (count < 1 || count >= points.rows() || count > 1000) {
    throw InputError("{} neighbours among {} points; ask for at least 1, fewer than the points, and at most 1000",
                     count, points.rows());
  }
}

}  // namespace geodesica
